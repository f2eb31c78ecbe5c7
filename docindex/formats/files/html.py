"""The title, text and headings of HTML, as a browser shows it."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

from docindex.errors import InputError
from docindex.formats.files.content import (
    CELL,
    LINE,
    PARAGRAPH,
    SUPERSCRIPT,
    Content,
    ContentBuilder,
    without_superscript_marks,
)
from docindex.formats.files.unseen import remove_unseen
from docindex.formats.limits import MAX_HTML_NESTING

# Breaks and regions are marked in the tree with control characters, so that the parser can gather the text in one call.
_PARAGRAPH_MARK, _LINE_MARK, _CELL_MARK = "\x01", "\x02", "\x03"
_RUBY_START, _RUBY_END = "\x05", "\x06"
_REGION_MARK = "\0"
"""Encloses the name of a region that starts or ends. HTML cannot express this character."""
_PARAGRAPH_TAGS = (
    "address article aside blockquote center details dialog div dl fieldset figcaption figure footer form header "
    "hgroup hr main menu ol p section table ul"
)
_MARKS = (
    dict.fromkeys(_PARAGRAPH_TAGS.split(), _PARAGRAPH_MARK)
    | dict.fromkeys(["br", "button", "caption", "dd", "dt", "label", "legend", "li", "option"], _LINE_MARK)
    | dict.fromkeys(["summary", "text", "textarea", "tr"], _LINE_MARK)
    | dict.fromkeys(["td", "th"], _CELL_MARK)
)
_BREAKS = re.compile("([\x01-\x03][\x01-\x03 ]*)")
_BLOCKS_IN_CODE = re.compile(f"\n?{_PARAGRAPH_MARK}+\n?")
_MARKS_IN_CODE = str.maketrans({_LINE_MARK: LINE, _CELL_MARK: CELL, SUPERSCRIPT: ""})
_RUBY = re.compile(f"{_RUBY_START}([^{_RUBY_START}{_RUBY_END}]*){_RUBY_END}|[{_RUBY_START}{_RUBY_END}]")
_HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)}
_REGION_TAGS = {*_HEADING_LEVELS, "pre"}
_LIST_TAGS = {"div", "dl", "ol", "table", "ul"}
_MARKED_TAGS = {*_MARKS, *_REGION_TAGS, "sup", "rt", "input", "del", "mi", "mn", "mtext"}
_TOP_TAGS = "head", "body"
"""Elsewhere, a `<title>` is the tooltip of a drawing."""
_NAVIGATION_CLASS = re.compile(r"\b(?:toc|toctree|(?:short)?contents|header|nav|menu|(?:gen)?index(?:table)?)\b")
_CONTAINER_TAG = re.compile(r"<(/?)(?:article|blockquote|div|dl|ol|section|table|ul)[\s>]", re.IGNORECASE)
_EMPTY_TAG = re.compile(
    r"<(script|style|title|iframe|textarea|a(?= id=| name=)|(?:span|div)(?= style| hidden))\b([^<>]*)/>"
)
"""XHTML closes these at once, where HTML's rules would leave them open and lose the text after them."""
_BUTTONS_AND_BOXES = {"text", "search", "email", "tel", "url", "number", "date", "submit", "button", "reset"}
"""The types of `<input>` that show their value."""


class _Region(NamedTuple):
    name: str
    anchor: str | None
    is_navigation: bool


def from_html(markup: str) -> Content:
    title = add_html(markup, builder := ContentBuilder())
    return builder.build(title or builder.top_heading)


def add_html(markup: str, builder: ContentBuilder, *, has_anchors: bool = True) -> str | None:
    """Adds what a browser shows, and returns the page's title."""
    from selectolax.lexbor import LexborHTMLParser

    if markup.count("<") > MAX_HTML_NESTING and _depth(markup) > MAX_HTML_NESTING:
        raise InputError(f"it is nested more than {MAX_HTML_NESTING:,} levels deep")
    page = LexborHTMLParser(_EMPTY_TAG.sub(r"<\1\2></\1>", markup))
    title = next((one.text().strip() for one in page.tags("title") if one.parent and one.parent.tag in _TOP_TAGS), None)
    if page.body:
        remove_unseen(page, markup)
        anchors = _mark(page.body)
        _add_marked_text(page.body.text(), iter(anchors if has_anchors else ()), builder)
    return title


def _mark(body: Any) -> list[str | None]:
    """Marks the breaks, headings, code and navigation in the tree. Returns the anchor of each heading."""
    nodes = [(node, tag) for node in body.traverse() if (tag := node.tag) in _MARKED_TAGS]
    regions = [
        (node, tag if tag in _REGION_TAGS else "nav")
        for node, tag in nodes
        if tag in _REGION_TAGS or (tag in _LIST_TAGS and _is_navigation(node, tag))
    ]
    anchors = [_anchor(node) for node, tag in regions if tag in _HEADING_LEVELS]
    for node, tag in nodes:
        if mark := _MARKS.get(tag):
            node.insert_before(mark)
            if tag not in ("br", "td", "th", "tr"):  # No text can come between the cells of a table.
                node.insert_after(mark)
        elif tag not in _REGION_TAGS:
            _mark_inline(node, tag)
    for node, name in regions:
        node.insert_before(f"{_REGION_MARK}{name}{_REGION_MARK}")
        node.insert_after(f"{_REGION_MARK}/{_REGION_MARK}")
    return anchors


def _mark_inline(node: Any, tag: str) -> None:
    if tag == "sup":
        node.insert_before(SUPERSCRIPT)
    elif tag == "rt":
        node.insert_before(_RUBY_START)
        node.insert_after(_RUBY_END)
    elif tag == "input":
        is_shown = (node.attrs.get("type") or "text").lower() in _BUTTONS_AND_BOXES
        node.insert_before(f" {node.attrs.get('value') or ''} " if is_shown else " ")
    else:
        node.insert_after(" ")


def _is_navigation(node: Any, tag: str) -> bool:
    """Whether the node is a list of links, or is mostly links and named as navigation."""
    is_named = bool(_NAVIGATION_CLASS.search(node.attrs.get("class") or ""))
    is_outer_list = tag in ("ol", "ul") and node.parent.tag != "li"
    if not (is_named or is_outer_list) or not (links := node.css("a[href]")):
        return False
    linked = sum(len("".join(link.text().split())) for link in links)
    return linked > (0.5 if is_named else 0.9) * len("".join(node.text().split()))


def _anchor(heading: Any) -> str | None:
    """The id of the heading, of an element in it (DocBook), of its section (Sphinx), or just before it (Texinfo)."""
    empty, before = [], heading.prev
    while before and before.tag in ("a", "span", "-text", "-comment") and not before.text().strip():
        empty += [before] if before.is_element_node else []
        before = before.prev
    parent = heading.parent
    starts_section = not before and (parent.tag == "section" or "section" in (parent.attrs.get("class") or ""))
    holders = [heading, heading.css_first("[id], a[name]"), parent if starts_section else None, *empty]
    return next(filter(None, (node.attrs.get("id") or node.attrs.get("name") for node in holders if node)), None)


def _add_marked_text(marked: str, anchors: Iterator[str | None], builder: ContentBuilder) -> None:
    regions = [_Region("", None, False)]
    pieces = marked.split(_REGION_MARK)
    for event, text in zip(["", *pieces[1::2]], pieces[::2], strict=True):
        if event == "/":
            regions.pop()
        elif event:
            anchor = next(anchors, None) if event in _HEADING_LEVELS else None
            regions.append(_Region(event, anchor, event == "nav" or regions[-1].is_navigation))
        name, anchor, is_navigation = regions[-1]
        if _RUBY_START in text or _RUBY_END in text:
            text = _PARAGRAPH_MARK.join(map(_with_ruby_last, text.split(_PARAGRAPH_MARK)))
        if name in _HEADING_LEVELS and not is_navigation:
            builder.add_heading(_prose(text), _HEADING_LEVELS[name], anchor)
            regions[-1] = _Region("", None, False)  # What follows a region within a heading is taken for prose.
        else:
            builder.add(_code(text) if name == "pre" else _prose(text), is_navigation=is_navigation)


def _with_ruby_last(paragraph: str) -> str:
    """Ruby is the pronunciation that is printed above a word. In its place, it would break the word."""
    readings = " ".join(_RUBY.findall(paragraph))
    return f"{_RUBY.sub('', paragraph)}{_LINE_MARK}{readings}" if readings else _RUBY.sub("", paragraph)


def _code(marked: str) -> str:
    return _BLOCKS_IN_CODE.sub(LINE, marked).translate(_MARKS_IN_CODE)


def _prose(marked: str) -> str:
    """The text with one space for each run of white space, as a browser shows it, and with breaks for the marks."""
    parts = _BREAKS.split(" ".join(without_superscript_marks(marked).split()))
    parts[1::2] = [PARAGRAPH if _PARAGRAPH_MARK in run else LINE if _LINE_MARK in run else CELL for run in parts[1::2]]
    return "".join(parts).replace(" \n", "\n").replace(" \t", "\t").strip()


def _depth(markup: str) -> int:
    """How deeply the blocks are nested, counting those that only their own end tag closes."""
    return max(accumulate(-1 if slash else 1 for slash in _CONTAINER_TAG.findall(markup)), default=0)
