"""Titles and text from formats that need a parser. These run in isolation."""

import re
from contextlib import suppress
from itertools import accumulate
from typing import Any

from docindex.errors import InputError
from docindex.formats.containers import ZIP
from docindex.formats.decoding import NoTextError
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
_XBERG_MARK = re.compile(r" \(style_name: [^()\n]*\)$|\[\^\d+\]", re.MULTILINE)
_BROKEN_WORD = re.compile(r"(?<=[^\W\d_]{2})-\n(?=[a-zß-ÿа-я]{2})")
_RTF_ESCAPE = re.compile(r"\\['u]")

Extracted = tuple[str | None, str]
"""A title, if there is one, and the text."""


def from_html(markup: str) -> Extracted:
    from selectolax.lexbor import LexborHTMLParser

    # A line break at each block keeps neighbouring cells and paragraphs from running into one word.
    markup, blocks = _BLOCK_TAG.subn("\n<", _EMPTY_TAG.sub("", markup))
    if blocks > MAX_HTML_NESTING and _depth(markup) > MAX_HTML_NESTING:
        raise InputError(f"it is nested more than {MAX_HTML_NESTING:,} levels deep")
    page = LexborHTMLParser(markup)
    for node in reversed(page.css(_NOT_CONTENT)):  # Inner nodes first, while they are still in the tree.
        node.decompose()
    titles = [node.text() for selector in ("title", "h1") if (node := page.css_first(selector))]  # type: ignore[assignment]
    return next(filter(str.strip, titles), None), _tidy(page.body.text() if page.body else "")


def from_xml(markup: str) -> Extracted:
    from xml.etree import ElementTree

    try:
        root = ElementTree.fromstring(_XML_DECLARATION.sub("", markup, count=1))
    except ElementTree.ParseError:  # Fragments, and entities from a DTD, are common. HTML's rules accept anything.
        return from_html(markup.replace("<![CDATA[", "").replace("]]>", ""))
    for element in [*root.iterfind(".//{*}style"), *root.iterfind(".//{*}script")]:
        element.text = None
    title, text = root.findtext(".//{*}title"), "\n".join(root.itertext())
    is_feed = root.tag.rpartition("}")[2] in ("rss", "feed", "RDF")
    return title, from_html(text)[1] if is_feed else _tidy(text)


def from_document(data: bytes, suffix: str, max_size: int) -> Extracted:
    """PDF, Office, OpenDocument, EPUB, RTF and mail."""
    document = _xberg(_with_plain_body(data) if suffix == ".eml" else data, suffix, max_size)
    title = document.metadata.subject if suffix in (".eml", ".msg") else document.metadata.title
    text: str = document.content
    if suffix == ".pdf":
        if not text.strip() and b"%%EOF" not in data[-2048:]:
            raise InputError("it is damaged (the PDF is cut short)")
        text = _BROKEN_WORD.sub("", text)
    # xberg leaves the escapes in an RTF title, and marks footnotes and the styles of Word's headings.
    return None if _RTF_ESCAPE.search(title or "") else title, _XBERG_MARK.sub("", text)


def _with_plain_body(mail: bytes) -> bytes:
    """xberg takes the style sheet of an HTML body for text."""
    from email import message_from_bytes, policy

    message: Any = message_from_bytes(mail, policy=policy.default)
    body = message.get_body(("plain", "html"))
    if body is None or body.get_content_subtype() != "html":
        return mail
    with suppress(LookupError):  # A charset that Python does not know.
        body.set_content(from_html(body.get_content())[1], cte="base64")
    return bytes(message)


def _xberg(data: bytes, suffix: str, max_size: int) -> Any:
    import asyncio

    import xberg

    config = xberg.ExtractionConfig(
        disable_ocr=True,
        use_cache=False,
        enable_quality_processing=False,
        extraction_timeout_secs=None,
        # By its content, an EPUB whose first member is not `mimetype` would be any ZIP archive.
        mime_detection_policy="trust_extension" if data.startswith(ZIP) else "prefer_content",
        content_filter=xberg.ContentFilterConfig(
            include_headers=True, include_footers=True, include_footnotes=True, strip_repeating_text=False
        ),
        # Its defaults refuse ordinary large spreadsheets. Size, time and memory are bounded by the caller.
        security_limits=xberg.SecurityLimits(
            max_archive_size=max_size,
            max_content_size=max_size,
            max_entity_length=max_size,
            max_compression_ratio=max_size,
            max_iterations=max_size,
            max_table_cells=max_size,
        ),
    )
    try:
        result = asyncio.run(xberg.extract(xberg.ExtractInput("bytes", data, filename=f"document{suffix}"), config))
    except RuntimeError as error:
        if "encrypted" in str(error).lower():
            raise NoTextError("encrypted") from None
        raise
    return result.results[0]


def _depth(markup: str) -> int:
    """Of the blocks that only their own end tag closes."""
    return max(accumulate(-1 if slash else 1 for slash in _CONTAINER_TAG.findall(markup)), default=0)


def _tidy(text: str) -> str:
    return "\n".join([" ".join(words) for line in text.split("\n") if (words := line.split())])
