"""The paragraphs and tables in a part of an Office Open XML file. Word, PowerPoint and Excel name them alike."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from xml.etree.ElementTree import Element

from docindex.formats.files.content import LINE, SUPERSCRIPT
from docindex.formats.files.flow import BODY, Flow, Look
from docindex.formats.files.package import Package, attribute, number

TITLE_PART = "docProps/core.xml"

Handler = Callable[[Element, Flow], object]

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": LINE, "cr": LINE, "noBreakHyphen": "-", "sym": " "}
_DATE_FORMAT = re.compile("yy|mm", re.IGNORECASE)
_UNSEEN = "pPr", "rPr", "tblPr", "tblGrid", "trPr", "tcPr", "sdtPr", "spPr", "extLst", "rPh", "del", "moveFrom"
"""Properties, Excel's unprinted pronunciations, and what a tracked change took away."""


class PartReader:
    """Elements that have no handler give what their children give."""

    def __init__(self, package: Package, name: str) -> None:
        self.package, self.name = package, name
        self.handlers: dict[str, Handler] = {
            **dict.fromkeys(_UNSEEN, lambda element, flow: None),
            **dict.fromkeys(_CHARACTERS, lambda element, flow: flow.write(_CHARACTERS[element.tag])),
            **dict.fromkeys(["p", "text"], self._paragraph),
            **dict.fromkeys(["num", "den", "sub", "sup", "e"], self._part_of_formula),
            "r": self.run,
            "t": self._text,
            "rt": self._ruby,
            "tbl": self._table,
            "tr": self._row,
            "tc": self._cell,
            "AlternateContent": self._alternatives,
            "txbxContent": lambda element, flow: self.read(element, flow.aside()),
            "textpath": lambda element, flow: flow.aside().write(element.get("string", "")),  # Watermarks and WordArt.
            "chart": self._chart,
            "relIds": self._diagram,
        }

    def read(self, elements: Iterable[Element], flow: Flow) -> None:
        for element in elements:
            self.handlers.get(element.tag, self.read)(element, flow)

    def look(self, paragraph: Element) -> Look:
        return BODY

    def run(self, run: Element, flow: Flow) -> None:
        if number(attribute(run.find("rPr"), "baseline")) > 0:
            flow.write(SUPERSCRIPT)
        self.read(run, flow)

    def _paragraph(self, paragraph: Element, flow: Flow) -> None:
        if paragraph.tag == "text":  # A comment, which may be plain text.
            flow.write(paragraph.text or "")
        self.read(paragraph, flow)
        flow.end_paragraph(self.look(paragraph))

    def _text(self, text: Element, flow: Flow) -> None:
        if len(text):  # In a diagram, this element holds paragraphs.
            self.read(text, flow)
        else:
            flow.write(text.text or "")

    def _part_of_formula(self, part: Element, flow: Flow) -> None:
        self.read(part, flow)
        flow.write("/" if part.tag == "num" else " ")

    def _ruby(self, ruby: Element, flow: Flow) -> None:
        self.read(ruby, reading := Flow())
        flow.add_reading(reading)

    def _table(self, table: Element, flow: Flow) -> None:
        flow.end_paragraph()
        self.read(table, flow)
        flow.end_table()

    def _row(self, row: Element, flow: Flow) -> None:
        if (properties := row.find("trPr")) is None or properties.find("del") is None:
            flow.start_row()
            self.read(row, flow)
            flow.end_row()

    def _cell(self, cell: Element, flow: Flow) -> None:
        flow.start_row()  # A table in the cell before has ended the row.
        if not _is_covered(cell):
            self.read(cell, flow)
            flow.end_cell()

    def _alternatives(self, alternatives: Element, flow: Flow) -> None:
        """The same thing is given for new programs and for old ones."""
        with_text = (one for one in alternatives if one.find(".//t") is not None)
        self.read(next(with_text, alternatives[:1]), flow)

    def _chart(self, reference: Element, flow: Flow) -> None:
        """Gives the chart's titles, and the names of its series and categories."""
        if (chart := self._embedded(attribute(reference, "id"))) is not None:
            self.read(chart.iter("rich"), aside := flow.aside())
            names = (*chart.iterfind(".//tx//v"), *_named_categories(chart))
            aside.write(LINE.join(dict.fromkeys(name.text or "" for name in names)))

    def _diagram(self, reference: Element, flow: Flow) -> None:
        if (diagram := self._embedded(attribute(reference, "dm"))) is not None:
            self.read(diagram.iter("p"), flow.aside())

    def _embedded(self, id_: str) -> Element | None:
        """The part that has that id, once only: a file that shows one part many times would outgrow its limit."""
        _, name = self._unread.pop(id_, ("", ""))
        return self.package.tree(name) if name in self.package else None

    @cached_property
    def _unread(self) -> dict[str, tuple[str, str]]:
        return self.package.relations(self.name)


def _named_categories(chart: Element) -> Iterator[Element]:
    """Without those that are dates, which are stored as counts of days."""
    for categories in chart.iter("cat"):
        if not _DATE_FORMAT.search(categories.findtext(".//formatCode") or ""):
            yield from categories.iter("v")


def _is_covered(cell: Element) -> bool:
    """Whether the cell is merged into another, which alone is shown."""
    if (properties := cell.find("tcPr")) is not None and (merge := properties.find("vMerge")) is not None:
        return attribute(merge, "val") != "restart"
    return cell.get("hMerge") in ("1", "true") or cell.get("vMerge") in ("1", "true")
