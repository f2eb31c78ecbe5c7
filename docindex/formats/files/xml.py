"""The title and text of XML, feeds and SVG."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from docindex.formats.files.content import LINE, Content
from docindex.formats.files.html import from_html
from docindex.formats.files.package import parse_xml

_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*>")
_FEEDS = "rss", "feed", "RDF"
_INLINE = {"a", "b", "i", "u", "em", "strong", "span", "sub", "emphasis", "hi", "bold", "italic", "sc", "tspan"}
"""Elements of HTML, DocBook, TEI, JATS and SVG that may stand within a word."""
_UNSEEN = {"script", "style"}
_UNSEEN_IN_SVG = {*_UNSEEN, "metadata"}
_UNSEEN_IN_FEEDS = {"guid", "id", "link", "generator", "docs", "ttl"}
_HIDDEN = re.compile(r"display: *none|visibility: *hidden")


def from_xml(markup: str) -> Content:
    try:
        root = parse_xml(_DECLARATION.sub("", markup, count=1))
    except ParseError:  # Fragments, and entities from a DTD, are common. HTML's rules accept anything.
        return from_html(markup.replace("<![CDATA[", "").replace("]]>", ""))
    if root.tag == "html":
        return from_html(markup)
    title = next(("".join(one.itertext()) for one in root.iter("title")), None)
    if root.tag in _FEEDS:  # A feed's items hold HTML.
        return from_html("".join(_texts(root, _UNSEEN_IN_FEEDS, "<p>")))._replace(title=title)
    text = "".join(_texts(root, _UNSEEN_IN_SVG if root.tag == "svg" else _UNSEEN, LINE))
    return Content(title, LINE.join([" ".join(words) for line in text.split("\n") if (words := line.split())]))


def _texts(root: Element, unseen: set[str], separator: str) -> Iterator[str]:
    """The text, with the separator around each element that is not inline. Any depth will do."""
    to_read: list[Element | str] = [root]
    while to_read:
        element = to_read.pop()
        if isinstance(element, str):
            yield element
        elif element.tag in unseen or (element.keys() and _is_hidden(element)):
            yield element.tail or ""
        else:
            gap = "" if element.tag in _INLINE and _is_within_text(element) else separator
            yield gap + (element.text or "")
            to_read += [gap + (element.tail or ""), *reversed(element)]


def _is_hidden(element: Element) -> bool:
    return element.get("display") == "none" or bool(_HIDDEN.search(element.get("style", "")))


def _is_within_text(element: Element) -> bool:
    """In data, `<a>` and `<b>` may be any two values, with no text after them. In SVG, a place starts a line."""
    return bool(element.tail or element.tag == "tspan") and not {"x", "y", "dy"} & set(element.keys())
