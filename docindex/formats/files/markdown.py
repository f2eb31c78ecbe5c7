"""The title, text and headings of Markdown as it is shown: the marks go, and the words stay. pulldown-cmark parses."""

import re
import unicodedata
from collections.abc import Callable, Container, Iterable
from functools import cache
from html import escape
from typing import Any

from docindex.formats.files.content import CELL, LINE, PARAGRAPH, Content, ContentBuilder
from docindex.formats.files.front_matter import find_front_matter
from docindex.formats.files.html import add_html, from_html

_FRONT_TITLE = re.compile(r"""^title(?::| *=)[ ]*(?:"(.*)"|'(.*)'|(.*))""", re.MULTILINE)
_FRONT_KEY = re.compile(r"^[ ]*+[\w-]++(?::| *=)[ ]*", re.MULTILINE)
_MDX_IMPORT = re.compile(r"""^import [\w*{][^'"\n]*+['"][^'"\n]*+['"];?$""", re.MULTILINE)
# Other tags stay, because they are more often text, as in List<String>.
_HTML_TAG = re.compile(
    r"\s*<(?:!--|/?(?:[abipsu]|abbr|blockquote|br|center|code|d[dlt]|del|details|div|em|figcaption|figure|font|"
    r"h\d|hr|img|ins|kbd|li|mark|[ou]l|picture|pre|r[bpt]|ruby|small|source|span|strong|su[bp]|summary|t[dhrt]|table|"
    r"tbody|thead|video|wbr)(?=[\s/>]))"
)
_SCRIPT = re.compile(r"\s*<(script|style|iframe|svg)\b.*</\1>", re.DOTALL)
_OWN_ANCHOR = re.compile(r"\{:? ?#([\w-]+) ?\}$")
_NOT_IN_SLUG = re.compile(r"[^\w-]")
_EMPHASIS = "\0"
"""Stands for each end of emphasis until its paragraph is whole. The parser leaves no NUL in the text."""
_PRODUCT = re.compile(r"\0(?<=[A-Za-z0-9].)([^\0]*)\0(?=[A-Za-z0-9])")
"""2*3*4 is a product, although CommonMark sees emphasis in it."""
_SOFT_BREAK = "\r"
"""Stands for a line's end within a paragraph, until the paragraph is whole."""
_WRAP = re.compile(r"\r(?<=[^\r\n]{61}\r)")
"""After a long line it only wraps the source. After a short one, as in an address, the author meant it."""
_BARE_EVENTS = {"SoftBreak": ("Text", _SOFT_BREAK), "HardBreak": ("Text", LINE), "Rule": ("End", "Paragraph")}
_INLINE = {"Strong", "Strikethrough", "Image"}
_AFTER = {"Item": LINE, "TableCell": CELL, "TableHead": LINE, "TableRow": LINE}
"""The separator after each kind of block that is not a paragraph of its own."""


def from_markdown(markup: str) -> Content:
    title, tags = None, ""
    if front := find_front_matter(markup):
        title, markup = _first_group(_FRONT_TITLE.search(front[2])), markup[front.end() :]
        tags = _FRONT_KEY.sub("", _FRONT_TITLE.sub("", front[2]))  # They come last, so that they start no snippet.
    builder = ContentBuilder()
    add_markdown(markup, builder)
    builder.add(tags)
    return builder.build(title or builder.top_heading)


def from_mdx(markup: str) -> Content:
    """Its imports are not shown, but those in its examples are."""
    start, fence, rest = markup.partition("```")
    return from_markdown(_MDX_IMPORT.sub("", start) + fence + rest)


def add_markdown(markup: str, builder: ContentBuilder, *, has_anchors: bool = True) -> None:
    _Reader(builder, has_anchors).read(_parser()(markup.replace("\0", "\ufffd")))


class _Tag(str):
    """A part of a paragraph that is HTML."""


class _Reader:
    def __init__(self, builder: ContentBuilder, has_anchors: bool) -> None:
        self._builder, self._has_anchors = builder, has_anchors
        self._parts: list[str] = []
        self._has_tags = False
        self._separator = PARAGRAPH
        self._lists = 0
        self._first_link_end = -1
        """If the block starts with a link, how many of its parts are in that link."""
        self._slugs: dict[str, int] = {}

    def read(self, events: Iterable[Any]) -> None:
        """An event is a name, or a dict from a name to a value. So is the value of `Start` and of `End`.

        This loop takes most of the time of reading Markdown, so the commonest events call nothing.
        """
        parts = self._parts
        for event in events:
            kind, value = _BARE_EVENTS[event] if type(event) is str else event.popitem()
            if kind in ("Text", "Code", "Html"):
                parts.append(value)
            elif value == "Emphasis" and kind in ("Start", "End"):
                parts.append(_EMPHASIS)
            elif kind == "Start":
                if type(value) is not str or (parts and value not in _INLINE):
                    self._start((value,) if type(value) is str else value)
            elif kind == "End":
                if isinstance(value, dict):
                    self._end(*value.popitem())
                elif value == "Link":
                    self._first_link_end = self._first_link_end or len(parts)
                elif value not in _INLINE:
                    self._end(value)
            elif kind == "InlineHtml":
                self._has_tags |= (is_tag := bool(_HTML_TAG.match(value)))
                parts.append(_Tag(value) if is_tag else value)

    def _start(self, value: Container[str]) -> None:
        if "Link" in value:
            self._first_link_end = self._first_link_end if self._parts else 0
        elif "Image" not in value:
            if self._parts:  # The text of a tight list's item, which ends at the first block in the item.
                self._end("Item")
            self._lists += "List" in value

    def _end(self, kind: str, value: Any = None) -> None:
        if kind == "Heading":
            self._add_heading(self._take_text(), int(value[1]))
        elif kind == "HtmlBlock":
            self._add_html(self._take_text())
        elif kind == "List":
            self._lists -= 1
            self._separator = self._separator if self._lists else PARAGRAPH
        elif self._parts:
            is_entry = self._lists > 0 and self._first_link_end == len(self._parts)
            self._builder.add(self._take_text(), self._separator, is_navigation=is_entry)
            self._separator = _AFTER.get(kind, PARAGRAPH)
        elif kind in ("TableHead", "TableRow", "Table"):
            self._separator = _AFTER.get(kind, PARAGRAPH)

    def _add_heading(self, text: str, level: int) -> None:
        own = _OWN_ANCHOR.search(text) if text.endswith("}") else None
        text, anchor = (text[: own.start()], own[1]) if own else (text, self._github_slug(text))
        self._builder.add_heading(text, level, anchor if self._has_anchors else None)

    def _add_html(self, markup: str) -> None:
        if _HTML_TAG.match(markup) or _SCRIPT.match(markup):
            add_html(markup, self._builder, has_anchors=self._has_anchors)
        else:
            self._builder.add(markup)
        self._separator = PARAGRAPH

    def _take_text(self) -> str:
        parts = self._parts
        text = "".join([one if type(one) is _Tag else escape(one) for one in parts] if self._has_tags else parts)
        if _EMPHASIS in text:
            text = _PRODUCT.sub(r"*\1*", text).replace(_EMPHASIS, "")
        if _SOFT_BREAK in text:
            text = _WRAP.sub(" ", text).replace(_SOFT_BREAK, LINE)
        if self._has_tags:
            text = " ".join(from_html(text).text.split())
        parts.clear()
        self._has_tags, self._first_link_end = False, -1
        return text

    def _github_slug(self, title: str) -> str:
        """The heading's anchor on GitHub, where a repeat is numbered."""
        slug = _NOT_IN_SLUG.sub(_if_accent, title.strip().lower().replace(" ", "-"))
        self._slugs[slug] = (earlier := self._slugs.get(slug, 0)) + 1
        return f"{slug}-{earlier}" if earlier else slug


def _if_accent(character: re.Match[str]) -> str:
    return character[0] if unicodedata.category(character[0])[0] == "M" else ""


@cache
def _parser() -> Callable[[str], Iterable[Any]]:
    from pyromark import Markdown, Options

    github = Options.ENABLE_GFM | Options.ENABLE_TABLES | Options.ENABLE_STRIKETHROUGH | Options.ENABLE_TASKLISTS
    return Markdown(options=github | Options.ENABLE_FOOTNOTES).events


def _first_group(match: re.Match[str] | None) -> str | None:
    return next(filter(None, match.groups()), None) if match else None
