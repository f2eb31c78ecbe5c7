"""The title and text of HTML and XML."""

import re
from itertools import accumulate

from docindex.errors import InputError
from docindex.formats.files.content import Content
from docindex.formats.limits import MAX_HTML_NESTING

_BLOCKS = (
    "address|article|aside|blockquote|br|button|caption|dd|details|div|dl|dt|fieldset|figcaption|figure|footer|form|"
    "h[1-6]|header|hr|label|legend|li|main|ol|option|p|pre|section|summary|table|td|text|th|tr|ul"
)
_BLOCK_TAG = re.compile(rf"<(?=/?+(?:{_BLOCKS}|(?=[A-Z])(?i:{_BLOCKS}))[\s/>])")  # Twice as quick as IGNORECASE.
_CONTAINER_TAG = re.compile(r"<(/?)(?:article|blockquote|div|dl|ol|section|table|ul)[\s>]", re.IGNORECASE)
_NOT_CONTENT = (
    "script, style, template, iframe, noembed, nav, [role=navigation], [role=search], "
    "a.headerlink, div.navheader, div.navfooter"  # Sphinx's ¶ after each heading, and DocBook's Prev, Up and Next.
)
_XML_DECLARATION = re.compile(r"\s*<\?xml[^>]*>")
_EMPTY_TAG = re.compile(r"<(script|style|title|iframe|textarea)\b[^<>]*/>")


def from_html(markup: str) -> Content:
    from selectolax.lexbor import LexborHTMLParser

    # A line break at each block keeps neighbouring cells and paragraphs from running into one word.
    markup, blocks = _BLOCK_TAG.subn("\n<", _EMPTY_TAG.sub("", markup))
    if blocks > MAX_HTML_NESTING and _depth(markup) > MAX_HTML_NESTING:
        raise InputError(f"it is nested more than {MAX_HTML_NESTING:,} levels deep")
    page = LexborHTMLParser(markup)
    for node in reversed(page.css(_NOT_CONTENT)):  # Inner nodes first, while they are still in the tree.
        node.decompose()
    titles = [node.text() for selector in ("title", "h1") if (node := page.css_first(selector))]  # type: ignore[assignment]
    return Content(next(filter(str.strip, titles), None), _tidy(page.body.text() if page.body else ""))


def from_xml(markup: str) -> Content:
    from xml.etree import ElementTree

    try:
        root = ElementTree.fromstring(_XML_DECLARATION.sub("", markup, count=1))
    except ElementTree.ParseError:  # Fragments, and entities from a DTD, are common. HTML's rules accept anything.
        return from_html(markup.replace("<![CDATA[", "").replace("]]>", ""))
    for element in [*root.iterfind(".//{*}style"), *root.iterfind(".//{*}script")]:
        element.text = None
    title, text = root.findtext(".//{*}title"), "\n".join(root.itertext())
    is_feed = root.tag.rpartition("}")[2] in ("rss", "feed", "RDF")
    return Content(title, from_html(text).text if is_feed else _tidy(text))


def _depth(markup: str) -> int:
    """How deeply the blocks are nested, counting those that only their own end tag closes."""
    return max(accumulate(-1 if slash else 1 for slash in _CONTAINER_TAG.findall(markup)), default=0)


def _tidy(text: str) -> str:
    return "\n".join([" ".join(words) for line in text.split("\n") if (words := line.split())])
