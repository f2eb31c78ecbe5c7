"""The title, text, headings and slides of an OpenDocument file, as it reads with its tracked changes accepted."""

import re
from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element

from docindex.formats.files.content import CELL, LINE, SUPERSCRIPT, Content, ContentBuilder
from docindex.formats.files.flow import BODY, CONTENTS, LIST_ITEM, Flow, Look, look_of_style
from docindex.formats.files.open_sheets import clear_hidden
from docindex.formats.files.package import Package, attribute, number, parse_xml, resolve
from docindex.formats.files.sheets import hidden_cells, hidden_sheet

MAIN_PART = "content.xml"

_UNSEEN = "tracked-changes note-citation covered-table-cell script page-number page-count content-validations"
_INDEXES = "table-of-content", "alphabetical-index", "illustration-index", "table-index", "object-index"
_DRAWINGS = "frame", "custom-shape", "rect", "ellipse", "circle", "line", "connector", "caption", "polygon", "path", "g"
_MARGINS = "header", "header-first", "header-left", "footer", "footer-first", "footer-left"
_WHITE_SPACE = re.compile(r"[ \t\r\n]+")
_MOST_REPEATS = 64
"""Of a space or a cell. One element may stand for a million."""


def from_open_document(package: Package) -> Content:
    styles = [package.tree("styles.xml")] if "styles.xml" in package else []
    _embed_objects(content := package.tree(MAIN_PART), package)
    return _read([*styles, content], package.title("meta.xml"))


def _embed_objects(content: Element, package: Package) -> None:
    """Puts each chart, formula or table that has a folder of its own where it is first shown, as a flat file has it."""
    holders = {resolve("", f"{attribute(one, 'href')}/{MAIN_PART}"): one for one in [*content.iter("object")][::-1]}
    for name, holder in holders.items():
        if name != MAIN_PART and name in package:
            holder.append(package.tree(name))


def from_flat_open_document(markup: str) -> Content:
    root = parse_xml(markup)
    return _read([root], root.findtext("meta/title"))


def _read(parts: list[Element], title: str | None) -> Content:
    reader, flow = _Reader(parts), Flow()
    if (workbook := parts[-1].find("body/spreadsheet")) is not None:
        reader.read_sheets(workbook)
    else:
        reader.read(parts[-1].find("body"), flow)
    flow.add_to(reader.builder)
    if parts[-1].find("body/text") is not None:  # Headers and footers come last, to start no snippet.
        margins = (margin for page in _used_master_pages(parts) for margin in page if margin.tag in _MARGINS)
        shown = (margin for margin in margins if attribute(margin, "display") != "false")
        for text in dict.fromkeys(map(_Reader(parts[:1]).text_of, shown)):
            reader.builder.add(text)
    return reader.builder.build(title, tuple(reader.notes))


def _used_master_pages(parts: list[Element]) -> Iterator[Element]:
    """The styles of page that the text has: the standard one, those that its styles start, and those that follow."""
    pages = {attribute(page, "name"): page for page in parts[0].iter("master-page")}
    if len(pages) < 2:
        return iter(pages.values())
    styles = {attribute(style, "name"): style for part in parts for style in part.iterfind("*/style")}
    names = {attribute(one, "style-name") for one in parts[-1].iterfind("body//*") if one.tag in ("p", "h", "table")}
    started = {attribute(style, "master-page-name") for style in _reached(names, styles, "parent-style-name")}
    used = _reached({"Standard" if "Standard" in pages else next(iter(pages)), *started}, pages, "next-style-name")
    return filter(used.__contains__, pages.values())


def _reached(names: set[str], styles: dict[str, Element], link: str) -> set[Element]:
    """The styles with these names, and those to which their attribute `link` leads."""
    reached = set[Element]()
    while names:
        if (style := styles.get(names.pop())) is not None and style not in reached:
            reached.add(style)
            names.add(attribute(style, link))
    return reached


def _is_bare(element: Element) -> bool:
    return element.tag == "p" and not len(element) and not element.keys()


def _is_single(cell: Element) -> bool:
    return cell.tag == "table-cell" and "columns-repeated" not in "".join(cell.keys())


def _collapsed(text: str) -> str:
    """A run of white space in the XML is shown as one space."""
    return text if text.isprintable() and "  " not in text else _WHITE_SPACE.sub(" ", text)


class _Reader:
    """Elements that have no handler give what their children give. Only in a paragraph is there text between them."""

    def __init__(self, parts: list[Element]) -> None:
        self.builder, self.notes = ContentBuilder(), list[str]()
        self._hidden, self._raised, self._looks = set[str](), set[str](), dict[str, Look]()
        for style in (style for part in parts for style in part.iterfind("*/style")):
            self._learn(style)
        self._in_paragraph, self._look, self._pages = False, BODY, 0
        self._handlers: dict[str, Callable[[Element, Flow], object]] = {
            **dict.fromkeys(_UNSEEN.split(), lambda element, flow: None),
            **dict.fromkeys(_INDEXES, lambda index, flow: self._blocks(index.find("index-body"), flow, CONTENTS)),
            **dict.fromkeys(_DRAWINGS, self._drawing),
            **dict.fromkeys(["note-body", "annotation"], lambda note, flow: self._blocks(note, flow.aside(), BODY)),
            **dict.fromkeys(["p", "h"], self._paragraph),
            **dict.fromkeys(["section", "hidden-text"], self._conditional),
            "span": self._span,
            "s": lambda space, flow: flow.write(" " * min(number(attribute(space, "c"), 1), _MOST_REPEATS)),
            "tab": lambda _, flow: flow.write("\t"),
            "line-break": lambda _, flow: flow.write(LINE),
            "ruby-text": lambda ruby, flow: flow.add_reading(self._flow_of(ruby)),
            "list": lambda items, flow: self._blocks(items, flow, LIST_ITEM if self._look is BODY else self._look),
            "form": self._form,
            "math": self._formula,
            "table": self._table,
            "table-row": self._row,
            "table-cell": self._cell,
            "page": self._slide,
        }

    def read(self, parent: Element | None, flow: Flow) -> None:
        if parent is None:
            return
        if self._in_paragraph and parent.text:
            flow.write(_collapsed(parent.text))
        for child in parent:
            self._handlers.get(child.tag, self.read)(child, flow)
            if self._in_paragraph and child.tail:
                flow.write(_collapsed(child.tail))

    def text_of(self, element: Element) -> str:
        return self._flow_of(element).text()

    def _flow_of(self, element: Element) -> Flow:
        self.read(element, flow := Flow())
        return flow

    def _learn(self, style: Element) -> None:
        name, parent = attribute(style, "name"), attribute(style, "parent-style-name")
        text = style.find("text-properties")
        display = attribute(text, "display") or attribute(style.find("table-properties"), "display")
        is_hidden = display in ("none", "false") or (not display and parent in self._hidden)
        is_raised = re.match("super|[1-9]", attribute(text, "text-position"))
        # The names of automatic styles start again in each part.
        self._hidden.add(name) if is_hidden else self._hidden.discard(name)
        self._raised.add(name) if is_raised else self._raised.discard(name)
        self._looks[name] = look_of_style(name) or self._looks.get(parent) or look_of_style(parent) or BODY

    def _blocks(self, parent: Element | None, flow: Flow, look: Look) -> None:
        outer, self._in_paragraph, self._look = (self._in_paragraph, self._look), False, look
        self.read(parent, flow)
        self._in_paragraph, self._look = outer

    def _paragraph(self, paragraph: Element, flow: Flow) -> None:
        style = attribute(paragraph, "style-name")
        if style in self._hidden or attribute(paragraph.find("hidden-paragraph"), "is-hidden") == "true":
            return
        outer, self._in_paragraph = self._in_paragraph, True
        self.read(paragraph, flow)
        self._in_paragraph = outer
        if paragraph.tag == "h" and self._look is not CONTENTS:
            flow.end_paragraph(Look(max(1, number(attribute(paragraph, "outline-level")))))
        else:
            flow.end_paragraph(self._looks.get(style, BODY) if self._look is BODY else self._look)

    def _span(self, span: Element, flow: Flow) -> None:
        if (style := attribute(span, "style-name")) not in self._hidden:
            flow.write(SUPERSCRIPT if style in self._raised else "")
            self.read(span, flow)

    def _conditional(self, element: Element, flow: Flow) -> None:
        if attribute(element, "display") != "none" and attribute(element, "is-hidden") != "true":
            self.read(element, flow)

    def _drawing(self, drawing: Element, flow: Flow) -> None:
        if attribute(drawing, "class") == "title":
            flow.write(self.text_of(drawing))
            flow.end_paragraph(Look(level=1))
        else:
            self._blocks(drawing, flow.aside() if self._in_paragraph else flow, BODY)

    def _form(self, form: Element, flow: Flow) -> None:
        for control in form:
            if control.tag not in ("password", "hidden"):
                flow.write(attribute(control, "current-value") or attribute(control, "label"))
                flow.end_paragraph(LIST_ITEM)

    def _formula(self, formula: Element, flow: Flow) -> None:
        flow.write(" ".join(one.text or "" for one in formula.iter() if one.tag in ("mi", "mn", "mo", "mtext")))
        flow.end_paragraph()

    def read_sheets(self, workbook: Element) -> None:
        for sheet in workbook.iterfind("table"):
            if attribute(sheet, "style-name") in self._hidden:
                self.notes.append(hidden_sheet(attribute(sheet, "name")))
                continue
            self.notes += hidden_cells(attribute(sheet, "name"), *clear_hidden(sheet))
            if text := self.text_of(sheet):
                self.builder.add_heading(attribute(sheet, "name"), 1)
                self.builder.add(text)

    def _table(self, table: Element, flow: Flow) -> None:
        self.read(table, flow)
        flow.end_table()

    def _row(self, row: Element, flow: Flow) -> None:
        if all(len(cell) == 1 and _is_bare(cell[0]) and _is_single(cell) for cell in row if len(cell)):
            flow.start_row()  # Most rows of a large sheet are of this kind, and are written in one step.
            flow.write(CELL.join([_collapsed(cell[0].text) for cell in row if len(cell) and cell[0].text]))
            flow.end_cell()
        else:
            self.read(row, flow)
        flow.end_row()

    def _cell(self, cell: Element, flow: Flow) -> None:
        flow.start_row()
        is_plain = len(cell) == 1 and not len(cell[0])
        repeats = number(attribute(cell, "number-columns-repeated"), 1) if is_plain else 1
        for _ in range(min(repeats, _MOST_REPEATS)):
            self.read(cell, flow)
            flow.end_cell()

    def _slide(self, slide: Element, flow: Flow) -> None:
        self._pages += 1
        self.builder.turn_to_page(self._pages)
        slide[:] = sorted(slide, key=lambda shape: attribute(shape, "class") != "title")
        self.read(slide, flow)
        flow.add_to(self.builder)
