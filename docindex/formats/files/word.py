"""The title, text and headings of a Word file (DOCX), as it reads with its tracked changes accepted."""

from functools import cache
from typing import NamedTuple
from xml.etree.ElementTree import Element

from docindex.formats.files.content import SUPERSCRIPT, Content, ContentBuilder
from docindex.formats.files.flow import BODY, LIST_ITEM, Flow, Look, look_of_style
from docindex.formats.files.ooxml import TITLE_PART, PartReader
from docindex.formats.files.package import Package, attribute, number

MAIN_PART = r"word/document\d*\.xml"

_NOTE_KINDS = {"footnoteReference": "footnote", "endnoteReference": "endnote", "commentReference": "comment"}
_NOTE_KINDS |= {"commentRangeEnd": "comment"}
_TAKEN_AWAY = "rPr/del", "rPr/moveFrom"
"""A tracked change that takes a paragraph's mark away joins the paragraph to the next."""
_BODY_LEVEL = 9
"""The outline level of what is not a heading."""


def from_word(package: Package) -> Content:
    document, builder, flow = _Document(package), ContentBuilder(), Flow()
    body = package.tree(name := package.names(MAIN_PART)[0])
    _Reader(document, name).read(body, flow)
    flow.add_to(builder)
    # Headers and footers come last, so that they start no snippet.
    margins = [*package.names(r"word/header\w*\.xml"), *package.names(r"word/footer\w*\.xml")]
    unused = _unused_margins(package, name, body)
    for text in dict.fromkeys(_text_of(document, name) for name in margins if name not in unused):
        builder.add(text)
    has_chunk = next(body.iter("altChunk"), None) is not None
    notes = ("text that was inserted from another file was left out; save the file in Word to have it read",)
    return builder.build(package.title(TITLE_PART), notes if has_chunk else ())


def _unused_margins(package: Package, name: str, body: Element) -> set[str]:
    """Word keeps the headers and footers of first and even pages when they are switched off."""
    settings = (package.tree(part).find("evenAndOddHeaders") for part in package.related(name, "settings"))
    has_even, parts = _is_on(next(settings, None), False), package.relations(name)
    current, every, used = dict[tuple[str, str], str](), set[str](), set[str]()
    for section in [*body.iterfind(".//pPr/sectPr"), *body.iterfind("body/sectPr")]:
        for one in section:  # A section inherits those that it does not name.
            if one.tag in ("headerReference", "footerReference") and (id_ := attribute(one, "id")) in parts:
                current[one.tag, attribute(one, "type")] = parts[id_][1].lower()
        is_shown = {"first": _is_on(section.find("titlePg"), False), "even": has_even}
        every.update(current.values())
        used.update(part for (_, pages), part in current.items() if is_shown.get(pages, True))
    return every - used


def _text_of(document: "_Document", name: str) -> str:
    _Reader(document, name).read(document.package.tree(name), flow := Flow())
    return flow.text()


class _Style(NamedTuple):
    look: Look = BODY
    is_hidden: bool = False


class _Document:
    """What the parts of one file share."""

    def __init__(self, package: Package) -> None:
        self.package = package
        styles = (style for name in package.names(r"word/styles\d*\.xml") for style in package.tree(name))
        self._styles = {attribute(style, "styleId"): style for style in styles}
        self.style = cache(self._style)
        self.notes = {
            (note.tag, attribute(note, "id")): (reader, note)
            for name in package.names(r"word/(footnotes|endnotes|comments)\d*\.xml")
            for reader in [_Reader(self, name)]
            for note in package.tree(name)
        }
        """Those that have not been read yet, by kind and id."""

    def _style(self, id_: str) -> _Style:
        if (style := self._styles.pop(id_, None)) is None:  # It is taken out, in case it is based on itself.
            return _Style(look_of_style(id_) or BODY)
        base = _Style() if (parent := style.find("basedOn")) is None else self.style(attribute(parent, "val"))
        named = look_of_style(attribute(style.find("name"), "val", id_))
        return _Style(named or _look(style.find("pPr"), base.look), _is_on(style.find("rPr/vanish"), base.is_hidden))


class _Reader(PartReader):
    def __init__(self, document: _Document, name: str) -> None:
        super().__init__(document.package, name)
        self._document, self._is_hidden = document, False
        self._fields: list[bool] = []
        """For each field that is open, whether its code is being read, and not yet its result."""
        self._code: list[str] = []
        """The pieces of a field's code since its last mark."""
        self.handlers |= {"p": self._styled_paragraph, "fldChar": self._field}
        self.handlers |= dict.fromkeys(_NOTE_KINDS, self._note)

    def run(self, run: Element, flow: Flow) -> None:
        is_hidden = self._is_hidden
        if (properties := run.find("rPr")) is not None:
            if (style := properties.find("rStyle")) is not None:
                is_hidden = is_hidden or self._document.style(attribute(style, "val")).is_hidden
            is_hidden = _is_on(properties.find("vanish"), is_hidden)
            if (position := properties.find("vertAlign")) is not None and attribute(position, "val") == "superscript":
                flow.write(SUPERSCRIPT)
        for child in run:
            is_seen = not (is_hidden or True in self._fields)
            if child.tag == "instrText" and not is_hidden:
                self._code.append(child.text or "")
            elif is_seen or child.tag in ("fldChar", "commentReference"):
                self.handlers.get(child.tag, self.read)(child, flow)

    def _styled_paragraph(self, paragraph: Element, flow: Flow) -> None:
        properties = paragraph.find("pPr")
        style = self._document.style("" if properties is None else attribute(properties.find("pStyle"), "val"))
        outer, self._is_hidden = self._is_hidden, style.is_hidden
        self.read(paragraph, flow)
        self._is_hidden = outer
        self._fields.clear()  # A field that is never closed must not hide the rest of the file.
        is_joined = properties is not None and any(properties.find(mark) is not None for mark in _TAKEN_AWAY)
        if not is_joined:
            flow.end_paragraph(_look(properties, style.look))

    def _field(self, mark: Element, flow: Flow) -> None:
        kind = attribute(mark, "fldCharType")
        self._fields[-1:] = [*self._fields[-1:], True] if kind == "begin" else [False] if kind == "separate" else []
        flow.add_field("".join(self._code) if kind == "end" else "")
        self._code.clear()
        if (menu := mark.find("ffData/ddList")) is not None:
            chosen = number(attribute(menu.find("result"), "val") or attribute(menu.find("default"), "val"))
            flow.write("".join(attribute(entry, "val") for entry in menu.findall("listEntry")[chosen : chosen + 1]))

    def _note(self, reference: Element, flow: Flow) -> None:
        if found := self._document.notes.pop((_NOTE_KINDS[reference.tag], attribute(reference, "id")), None):
            reader, note = found
            reader.read(note, flow.aside())


def _look(properties: Element | None, inherited: Look) -> Look:
    if properties is None:
        return inherited
    if (outline := properties.find("outlineLvl")) is not None:
        level = number(attribute(outline, "val"), _BODY_LEVEL)
        return Look(level + 1) if 0 <= level < _BODY_LEVEL else BODY
    return LIST_ITEM if inherited is BODY and properties.find("numPr") is not None else inherited


def _is_on(switch: Element | None, inherited: bool) -> bool:
    return inherited if switch is None else attribute(switch, "val") not in ("0", "false", "off")
