"""The text that a reader sees in a cell that has markup. Prose that only mentions a tag stays as it is."""

import html
import re
from contextlib import suppress
from html.entities import html5
from itertools import compress, count
from operator import itemgetter

from docindex.errors import InputError
from docindex.formats.files.plain import plain_text
from docindex.formats.isolation import isolated

_BLOCKS = (
    "article|aside|blockquote|body|caption|dd|details|div|dl|dt|figcaption|figure|footer|h[1-6]|header|html|li|main|"
    "ol|p|pre|section|summary|table|td|th|tr|ul"
)
_INLINE = (
    "a|abbr|b|big|center|cite|code|del|em|font|i|ins|kbd|label|mark|nobr|o:p|q|s|samp|small|span|strike|strong|sub|"
    "sup|tbody|tfoot|thead|time|tt|u|var|wbr"
)
_ATTRIBUTE = r"""[\w:-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++)|download|noshade|nowrap|open"""
_ATTRIBUTES = rf"(?:\s++(?:{_ATTRIBUTE}))*+\s*+/?"
_UNSEEN = r"<(?P<script>script|style)\b.*?(?:</(?P=script)>|(?P<open_script>\Z))|<!--.*?(?:-->|(?P<open_comment>\Z))"
"""One that is never closed matches to the end, so that no text is searched twice."""

_FIRST_CHARACTER = itemgetter(slice(1))
_SUSPECT_STARTS = frozenset("<\x1b \t\r\n")
_STARTS_WITH_TAG = re.compile(r"\s*+<[a-zA-Z!?]")
_BLOCK_END = re.compile(rf"</(?:{_BLOCKS})>", re.IGNORECASE)
_ENTITY = r"&(?P<entity>#\d{1,7}|#x[\da-f]{1,6}|[a-z]\w{1,30});"
_CODE = r"```.*?(?:```|\Z)|`[^`\n]*+`"
_MARKUP = re.compile(
    rf"{_CODE}|{_UNSEEN}|<(?P<end>/)?(?:(?P<block>{_BLOCKS})|(?P<empty>br|hr|img)|{_INLINE}){_ATTRIBUTES}>|{_ENTITY}",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)
"""A tag, a script, a comment or a character reference; or Markdown's code, in which those are text."""

_FEW_CELLS, _SMALL_SHARE = 3, 0.05
_ISOLATED_LENGTH = 100_000


class TextColumn:
    """Reads the cells of one column. Those that it is given first settle what all others are searched for."""

    def __init__(self, first: list[str]) -> None:
        self.is_html = _is_html(first)
        self._has_noise = any(map(_has_noise, first))

    def read(self, cells: list[str]) -> list[str]:
        """Changes the list. In a column of plain text, only the first character of most cells is looked at."""
        if self.is_html or self._has_noise:
            return list(map(self._read, cells))
        for row in compress(count(), map(_SUSPECT_STARTS.__contains__, map(_FIRST_CHARACTER, cells))):
            cells[row] = self._read(cells[row])
        return cells

    def _read(self, cell: str) -> str:
        cell = plain_text(cell) if _has_noise(cell) else cell
        is_html = ("<" in cell or "&" in cell) if self.is_html else _STARTS_WITH_TAG.match(cell) and _has_markup(cell)
        return visible_text(cell) if is_html else cell


def visible_text(cell: str) -> str:
    """A fragment is read as a browser reads it. Text with some tags keeps its lines and its other angle brackets."""
    if _is_fragment(cell):
        with suppress(InputError):  # It is past the parser's limits, and its tags are taken out one by one.
            return isolated(_parse, cell, size=len(cell)) if len(cell) > _ISOLATED_LENGTH else _parse(cell)
    return _MARKUP.sub(_shown, cell).strip()


def _is_html(cells: list[str]) -> bool:
    """Whether half of the cells have markup, or several that are at least one in twenty."""
    filled = len(cells) - cells.count("")
    marked = sum([_has_markup(cell) for cell in cells if "<" in cell or "&" in cell])
    return marked > 0 and (2 * marked >= filled or marked >= max(_FEW_CELLS, _SMALL_SHARE * filled))


def _has_noise(cell: str) -> bool:
    """Whether it has a terminal's colour codes, or a picture as a `data:` URL."""
    return "\x1b" in cell or ";base64," in cell


def _is_fragment(cell: str) -> bool:
    return bool(_STARTS_WITH_TAG.match(cell) and _BLOCK_END.search(cell))


def _has_markup(cell: str) -> bool:
    """A start tag alone is no sign of HTML, since that is how prose names an element."""
    signs = (one["end"] or one["empty"] or _is_character(one["entity"]) for one in _MARKUP.finditer(cell))
    return _is_fragment(cell) or any(signs)


def _is_character(entity: str | None) -> bool:
    return entity is not None and (entity[0] == "#" or f"{entity};" in html5)


def _shown(markup: re.Match[str]) -> str:
    if markup[0][0] != "<" or markup.lastgroup in ("open_script", "open_comment"):
        return html.unescape(markup[0]) if _is_character(markup["entity"]) else markup[0]
    return "\n" if markup["block"] or markup["empty"] else ""


def _parse(fragment: str) -> str:
    from docindex.formats.files.html import from_html

    return from_html(fragment).text
