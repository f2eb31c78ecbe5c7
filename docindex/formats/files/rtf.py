"""The title, text and headings of RTF, as it reads with its tracked changes accepted."""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace

from docindex.formats.files.content import LINE, SUPERSCRIPT, Content, ContentBuilder
from docindex.formats.files.flow import BODY, LIST_ITEM, Flow, Look, look_of_style

_TOKEN = re.compile(
    rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?"  # A control word, perhaps with a number.
    rb"|((?:[^\\{}]++|\\'[0-9a-fA-F]{2}|\\[\\{}])++)"  # Text. An escaped byte may be half of a character.
    rb"|([{}]|\\.)",
    re.DOTALL,
)
_ESCAPE = re.compile(rb"\\'(..)|\\(.)")
_CHARACTERS = {
    "line": LINE, "tab": "\t", "emdash": "—", "endash": "–", "emspace": " ", "enspace": " ", "qmspace": " ",
    "bullet": "•", "lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”", "\\~": " ", "\\_": "-",
    "column": LINE, "zwnj": "\u200c", "zwj": "\u200d",
}  # fmt: skip
_CODE_PAGES = {
    77: "mac_roman", 128: "cp932", 129: "cp949", 130: "johab", 134: "gbk", 136: "cp950", 161: "cp1253", 162: "cp1254",
    163: "cp1258", 177: "cp1255", 178: "cp1256", 186: "cp1257", 204: "cp1251", 222: "cp874", 238: "cp1250", 0: "cp1252",
}  # fmt: skip
"""By the number of a font's character set."""
_NO_FONT = -1
"""Text in no font is in the document's code page."""
_PARAGRAPH_ENDS = {"par", "sect", "page", "\\\n", "\\\r"}
_ASIDES = {"footnote", "annotation", "shptxt", "dptxbxtext"}
_MARGINS = {f"{kind}{pages}" for kind in ("header", "footer") for pages in ("", "l", "r", "f")}
_UNSEEN = {
    "fonttbl", "colortbl", "stylesheet", "info", "pict", "nonshppict", "shprslt", "sp", "listtext", "pntext",
    "xe", "tc", "nonesttables", "objdata", "NeXTGraphic",
}  # fmt: skip
_SWITCHES = {"f": "titlepg", "l": "facingp"}
"""The headers and footers of first and left pages are shown only if the file has these words."""
_KNOWN = {*_ASIDES, "shpinst", "do", "nesttableprops", "ud", "fldinst"}
"""After `\\*`, any other word starts a group that is to be passed over."""


@dataclass(slots=True)
class _Group:
    """What holds until the group's closing brace."""

    flow: Flow | None
    """Where text goes, if it is shown."""
    destination: str = ""
    field_in: Flow | None = None
    """Within a field's code, the text in which the field stands."""
    font: int | None = None
    style: int = 0
    look: Look | None = None
    hidden_by: frozenset[str] = frozenset()
    stand_ins: int = 1
    """How many characters follow each Unicode character, for programs that know none."""


@dataclass
class _Reader:
    body: Flow = field(default_factory=Flow)
    title: Flow = field(default_factory=Flow)
    margins: list[tuple[str | None, Flow]] = field(default_factory=list)
    """Each with the word that switches it on, if it needs one."""
    switches: set[str | None] = field(default_factory=lambda: {None})
    _fonts: dict[int | None, str] = field(default_factory=dict)
    _styles: dict[int, Look | None] = field(default_factory=dict)
    _code_page: str = "cp1252"
    _default_font: int | None = None
    _to_skip: int = 0
    _high_surrogate: int = 0

    def read(self, data: bytes) -> None:
        groups, at, is_optional = [_Group(self.body)], 0, False
        while token := _TOKEN.search(data, at):
            (word, digits, text, symbol), at = token.groups(), token.end()
            if text:
                self._text(text, groups[-1])
            elif symbol == b"{":
                groups.append(replace(groups[-1]))
                self._to_skip = 0
            elif symbol == b"}":
                self._to_skip = 0
                if len(groups) == 2:
                    break  # What follows the document, often a NUL, is no part of it.
                if len(groups) > 2 and (closed := groups.pop()).field_in is not groups[-1].field_in:
                    _end_code(closed)
            elif word == b"bin":
                at += max(0, int(digits or 0))
            elif is_optional and word and word.decode() not in _KNOWN:
                groups[-1].flow, groups[-1].destination = None, ""
            else:
                self._control((word or symbol).decode("latin-1"), int(digits) if digits else None, groups[-1])
            is_optional = symbol == b"\\*"

    def _text(self, escaped: bytes, group: _Group) -> None:
        if group.destination == "stylesheet":
            self._styles.setdefault(group.style, look_of_style(escaped.decode("latin-1").strip("\r\n;")))
        if group.flow and not group.hidden_by:
            data = _ESCAPE.sub(lambda one: one[2] or bytes([int(one[1], 16)]), escaped.translate(None, b"\r\n"))
            encoding = self._fonts.get(self._default_font if group.font is None else group.font, self._code_page)
            group.flow.write(data[self._to_skip :].decode(encoding, "replace"))
            self._to_skip = max(0, self._to_skip - len(data))

    def _control(self, word: str, value: int | None, group: _Group) -> None:
        if word in _UNSEEN:
            group.flow, group.destination = None, word
        elif word == "title" and group.destination == "info":
            group.flow = self.title = Flow()
            group.font = _NO_FONT
        elif word in ("v", "deleted"):
            group.hidden_by = group.hidden_by - {word} if value == 0 else group.hidden_by | {word}
        elif word in ("plain", "pard", "f", "s", "uc", "outlinelevel", "ls"):
            _set_format(word, value or 0, group)
        elif word in ("ansicpg", "deff", "fcharset", "mac"):
            self._set_encoding(word, value or 0, group)
        elif group.flow:
            self._structure(word, value or 0, group, group.flow)

    def _set_encoding(self, word: str, value: int, group: _Group) -> None:
        if word == "deff":
            self._default_font = value
        elif word == "fcharset":
            self._fonts |= {group.font: _CODE_PAGES[value]} if value in _CODE_PAGES else {}
        else:
            with suppress(LookupError):
                self._code_page = codecs.lookup("mac_roman" if word == "mac" or value == 10000 else f"cp{value}").name

    def _structure(self, word: str, value: int, group: _Group, flow: Flow) -> None:
        if word in _ASIDES:
            is_seen = word == "annotation" or not group.hidden_by  # Word hides the anchor of a comment.
            group.flow, group.hidden_by, group.look = flow.aside() if is_seen else None, frozenset(), BODY
        elif word in _MARGINS:
            group.flow = Flow()
            self.margins.append((_SWITCHES.get(word[6:]), group.flow))
        elif word in ("titlepg", "facingp"):
            self.switches.add(word)
        elif word == "fldinst":
            group.flow, group.field_in = Flow(), flow
        elif word == "intbl":
            flow.start_row()
        elif word in ("cell", "nestcell"):
            flow.start_row()
            flow.end_cell()
        elif word in ("row", "nestrow"):
            flow.end_row()
        elif word in _PARAGRAPH_ENDS and "deleted" not in group.hidden_by:
            flow.end_paragraph(group.look or self._styles.get(group.style) or BODY)
        elif not group.hidden_by:
            self._character(word, value, group, flow)

    def _character(self, word: str, value: int, group: _Group, flow: Flow) -> None:
        if word != "u":
            return flow.write(SUPERSCRIPT if word == "super" else _CHARACTERS.get(word, ""))
        unit, high, self._to_skip = value % 0x10000, self._high_surrogate, group.stand_ins
        self._high_surrogate = unit if 0xD800 <= unit < 0xDC00 else 0
        units = (high.to_bytes(2) if high else b"") + unit.to_bytes(2)
        return flow.write("" if self._high_surrogate else units.decode("utf-16-be", "replace"))


def _end_code(code: _Group) -> None:
    if code.flow and code.field_in:
        code.field_in.add_field(code.flow.text())


def _set_format(word: str, value: int, group: _Group) -> None:
    match word:
        case "plain":
            group.font, group.hidden_by = None, frozenset()
        case "pard":
            group.style, group.look = 0, None
        case "f":
            group.font = value
        case "s":
            group.style = value
        case "uc":
            group.stand_ins = max(0, value)
        case "outlinelevel":
            group.look = Look(value + 1) if 0 <= value < 9 else None
        case "ls":
            group.look = group.look or LIST_ITEM


def from_rtf(data: bytes) -> Content:
    reader, builder = _Reader(), ContentBuilder()
    reader.read(data)
    reader.body.add_to(builder)
    shown = (margin.text() for switch, margin in reader.margins if switch in reader.switches)
    for text in dict.fromkeys(shown):  # They come last, to start no snippet.
        builder.add(text)
    return builder.build(reader.title.text())
