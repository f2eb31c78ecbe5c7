"""The title, text and headings of HTML, and the title and text of XML."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

from docindex.errors import InputError
from docindex.formats.files.content import CELL, LINE, PARAGRAPH, Content, ContentBuilder
from docindex.formats.limits import MAX_HTML_NESTING

# Breaks and regions are marked in the tree with control characters, so that the parser can gather the text in one call.
_PARAGRAPH_MARK, _LINE_MARK, _CELL_MARK = "\x01", "\x02", "\x03"
_REGION_MARK = "\0"
"""Encloses the name of a region that starts or ends. HTML cannot express this character."""
_PARAGRAPH_TAGS = (
    "address article aside blockquote details div dl fieldset figcaption figure footer form header hr main ol p "
    "section table ul"
)
_MARKS = (
    dict.fromkeys(_PARAGRAPH_TAGS.split(), _PARAGRAPH_MARK)
    | dict.fromkeys(["br", "button", "caption", "dd", "dt", "label", "legend", "li", "option"], _LINE_MARK)
    | dict.fromkeys(["summary", "text", "tr"], _LINE_MARK)
    | dict.fromkeys(["td", "th"], _CELL_MARK)
)
_BREAKS = re.compile("[\x01-\x03][\x01-\x03 ]*")
_MARKS_IN_CODE = str.maketrans({_PARAGRAPH_MARK: LINE, _LINE_MARK: LINE, _CELL_MARK: CELL})
_HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)}
_REGION_TAGS = {*_HEADING_LEVELS, "pre"}
_NAVIGATION_CLASS = re.compile(r"\b(?:toc|toctree|(?:short)?contents|header|nav|menu|(?:gen)?index(?:table)?)\b")
_CONTAINER_TAG = re.compile(r"<(/?)(?:article|blockquote|div|dl|ol|section|table|ul)[\s>]", re.IGNORECASE)
_NOT_CONTENT = (
    "script, style, template, iframe, noembed, nav, [role=navigation], [role=search], "
    "a.headerlink, div.navheader, div.navfooter"  # Sphinx's ¶ after each heading, and DocBook's Prev, Up and Next.
)
_XML_DECLARATION = re.compile(r"\s*<\?xml[^>]*>")
_EMPTY_TAG = re.compile(r"<(script|style|title|iframe|textarea|a(?= id=| name=))\b([^<>]*)/>")
"""XHTML closes these at once, where HTML's rules would leave them open."""


class _Region(NamedTuple):
    name: str
    anchor: str | None
    is_navigation: bool


def from_html(markup: str) -> Content:
    from selectolax.lexbor import LexborHTMLParser

    if markup.count("<") > MAX_HTML_NESTING and _depth(markup) > MAX_HTML_NESTING:
        raise InputError(f"it is nested more than {MAX_HTML_NESTING:,} levels deep")
    page = LexborHTMLParser(_EMPTY_TAG.sub(r"<\1\2></\1>", markup))
    for node in reversed(page.css(_NOT_CONTENT)):  # Inner nodes first, while they are still in the tree.
        node.decompose()
    title, builder = page.css_first("title"), ContentBuilder()
    if page.body:
        anchors = _mark(page.body)
        _add_marked_text(page.body.text(), iter(anchors), builder)
    content = builder.build(title.text().strip() if title else None)
    return content._replace(title=content.title or content.top_heading)


def _mark(body: Any) -> list[str | None]:
    """Marks the breaks, headings, code and navigation in the tree. Returns the anchor of each heading."""
    nodes = [(node, tag) for node in body.traverse() if (tag := node.tag) in _MARKS or tag in _REGION_TAGS]
    regions = [(node, tag if tag in _REGION_TAGS else "nav") for node, tag in nodes if _is_region(node, tag)]
    anchors = [_anchor(node) for node, tag in regions if tag in _HEADING_LEVELS]
    for node, tag in nodes:
        if mark := _MARKS.get(tag):
            node.insert_before(mark)
            if tag != "br":
                node.insert_after(mark)
    for node, name in regions:
        node.insert_before(f"{_REGION_MARK}{name}{_REGION_MARK}")
        node.insert_after(f"{_REGION_MARK}/{_REGION_MARK}")
    return anchors


def _is_region(node: Any, tag: str) -> bool:
    """Whether the node is a heading, code, or navigation: a list of links, or mostly links and named as navigation."""
    if tag not in ("div", "dl", "ol", "table", "ul"):
        return tag in _REGION_TAGS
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
            anchor = next(anchors) if event in _HEADING_LEVELS else None
            regions.append(_Region(event, anchor, event == "nav" or regions[-1].is_navigation))
        name, anchor, is_navigation = regions[-1]
        if name in _HEADING_LEVELS and not is_navigation:
            builder.add_heading(text.translate(_MARKS_IN_CODE), _HEADING_LEVELS[name], anchor)
            regions[-1] = _Region("", None, False)  # What follows a region within a heading is taken for prose.
        else:
            builder.add(text.translate(_MARKS_IN_CODE) if name == "pre" else _prose(text), is_navigation=is_navigation)


def _prose(marked: str) -> str:
    """The text with one space for each run of white space, as a browser shows it, and with breaks for the marks."""
    text = " ".join(marked.split())
    return _BREAKS.sub(_strongest_break, text).replace(" \n", "\n").replace(" \t", "\t").strip()


def _strongest_break(marks: re.Match[str]) -> str:
    return PARAGRAPH if _PARAGRAPH_MARK in marks[0] else LINE if _LINE_MARK in marks[0] else CELL


def from_xml(markup: str) -> Content:
    from xml.etree import ElementTree

    try:
        root = ElementTree.fromstring(_XML_DECLARATION.sub("", markup, count=1))
    except ElementTree.ParseError:  # Fragments, and entities from a DTD, are common. HTML's rules accept anything.
        return from_html(markup.replace("<![CDATA[", "").replace("]]>", ""))
    for element in [*root.iterfind(".//{*}style"), *root.iterfind(".//{*}script")]:
        element.text = None
    title = root.findtext(".//{*}title")
    if root.tag.rpartition("}")[2] in ("rss", "feed", "RDF"):  # A feed's items hold HTML.
        return from_html("<p>".join(root.itertext()))._replace(title=title)
    return Content(title, _tidy("\n".join(root.itertext())))


def _depth(markup: str) -> int:
    """How deeply the blocks are nested, counting those that only their own end tag closes."""
    return max(accumulate(-1 if slash else 1 for slash in _CONTAINER_TAG.findall(markup)), default=0)


def _tidy(text: str) -> str:
    return "\n".join([" ".join(words) for line in text.split("\n") if (words := line.split())])
