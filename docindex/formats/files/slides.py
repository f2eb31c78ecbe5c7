"""The title, slides and headings of a PowerPoint file (PPTX). A slide's notes and comments follow its text."""

from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from docindex.formats.files.content import Content, ContentBuilder
from docindex.formats.files.flow import LIST_ITEM, Flow, Look
from docindex.formats.files.ooxml import TITLE_PART, PartReader
from docindex.formats.files.package import Package, number

MAIN_PART = "ppt/presentation.xml"

_RANKS = {"title": 0, "ctrTitle": 0, "hdr": 2, "ftr": 2, "dt": 2}
"""Where these kinds of placeholder come on their slide. Other shapes have 1."""


def from_slides(package: Package) -> Content:
    builder, parts = ContentBuilder(), package.relations(MAIN_PART)
    # A slide's entry has two attributes named "id". The one in a namespace leads to its part.
    ids = (id_ for slide in package.tree(MAIN_PART).iter("sldId") for key, id_ in slide.items() if key.endswith("}id"))
    for page, name in enumerate(dict.fromkeys(parts[id_][1] for id_ in ids), 1):
        builder.turn_to_page(page)
        _read_slide(package, name, flow := Flow())
        flow.add_to(builder)
    return builder.build(package.title(TITLE_PART))


def _read_slide(package: Package, name: str, flow: Flow) -> None:
    reader = _SlideReader(package, name)
    reader.read(package.tree(name).iter("spTree"), flow)
    for kind, part in package.relations(name).values():
        if kind == "notesSlide" and part in package:
            reader.read((shape for shape in package.tree(part).iter("sp") if _kind(shape) in ("body", "")), flow)
        elif kind == "comments" and part in package:
            PartReader(package, part).read(package.tree(part), flow)


class _SlideReader(PartReader):
    def __init__(self, package: Package, name: str) -> None:
        super().__init__(package, name)
        self.handlers |= dict.fromkeys(["spTree", "grpSp"], self._group) | {"sp": self._shape}

    def look(self, paragraph: Element) -> Look:
        return LIST_ITEM

    def _group(self, group: Element, flow: Flow) -> None:
        for shape in _in_reading_order(group):
            self.read([shape], flow)
            flow.end_paragraph()
            flow.end_table()

    def _shape(self, shape: Element, flow: Flow) -> None:
        kind = _kind(shape)
        if _RANKS.get(kind) == 0:
            self.read(shape, title := Flow())
            flow.write(title.text())
            flow.end_paragraph(Look(level=1))
        elif kind != "sldNum":
            self.read(shape, flow)


def _in_reading_order(shapes: Iterable[Element]) -> Iterator[Element]:
    """The visible shapes: the title, those that the slide's layout places, and then the others from the top left."""

    def place(shape: Element) -> tuple[int, int, int]:
        offset = next(shape.iter("off"), Element("off"))
        return _RANKS.get(_kind(shape), 1), number(offset.get("y", "")), number(offset.get("x", ""))

    for shape in sorted(shapes, key=place):
        if (identity := shape.find("*/cNvPr")) is None or identity.get("hidden") not in ("1", "true"):
            yield shape


def _kind(shape: Element) -> str:
    """The kind of placeholder that the shape is, if it is one."""
    return "" if (placeholder := shape.find("*/nvPr/ph")) is None else placeholder.get("type", "")
