"""The title, text, slides and headings of Word and PowerPoint files of before 2007, which xberg parses."""

import re
from itertools import groupby
from operator import itemgetter
from typing import Any

import msgspec

from docindex.formats.containers import ZIP
from docindex.formats.files.content import CELL, LINE, PARAGRAPH, Content, ContentBuilder
from docindex.formats.limits import too_large_expanded
from docindex.formats.problems import NoTextError, TooLargeError

_XBERG_MARK = re.compile(r" \(style_name: [^()\n]*\)$|\[(?:\^|cmt:)\d+\]", re.MULTILINE)
_SLIDES = {".ppt"}
_TEXT_KEYS = "title", "term", "definition", "text", "description", "content"
"""Where the kinds of node keep their text."""


def from_office(data: bytes, suffix: str, max_size: int) -> Content:
    document = parse(data, suffix, max_size, structure=True)
    builder = ContentBuilder()
    if structure := document.document:
        _add_nodes(structure.nodes, builder, has_slides=suffix in _SLIDES)
    else:
        builder.add(without_marks(document.content))
    if suffix in _SLIDES and document.metadata.pages:
        builder.turn_to_page(document.metadata.pages.total_count)  # The last slides may be empty.
    return builder.build(document.metadata.title)


def without_marks(text: str) -> str:
    """The text without xberg's marks for footnotes, comments and Word's styles."""
    return _XBERG_MARK.sub("", text)


def _add_nodes(nodes: list[Any], builder: ContentBuilder, has_slides: bool) -> None:
    kind_before = None
    for node in nodes:
        content = msgspec.json.decode(str(node.content))
        kind, text = content["node_type"], without_marks(_node_text(content))
        if has_slides:
            builder.turn_to_page(content["number"] if kind == "slide" else node.page or 1)
        is_navigation = "toc_entry" in (node.attributes or {})
        if kind in ("title", "heading") and not is_navigation:
            builder.add_heading(text, content.get("level", 1))
        elif text:
            builder.add(text, LINE if kind == kind_before == "list_item" else PARAGRAPH, is_navigation=is_navigation)
        kind_before = kind if text else kind_before


def _node_text(content: dict[str, Any]) -> str:
    if "grid" in content:
        rows = groupby(content["grid"]["cells"], itemgetter("row"))
        return LINE.join(CELL.join(cell["content"] for cell in cells).strip() for _, cells in rows)
    entries = [f"{entry['key']}: {entry['value']}" for entry in content.get("entries", [])]
    return LINE.join([*filter(None, map(content.get, _TEXT_KEYS)), *entries])


def parse(data: bytes, suffix: str, max_size: int, *, structure: bool = False) -> Any:
    """xberg's result for the file, with its tree of nodes if `structure` is set."""
    import asyncio

    import xberg

    config = xberg.ExtractionConfig(
        disable_ocr=True,
        tree_sitter=xberg.TreeSitterConfig(enabled=False),  # It would download a grammar for attached source code.
        use_cache=False,
        include_document_structure=structure,
        pages=xberg.PageConfig(extract_pages=True) if suffix in _SLIDES else None,
        apply_notebook_cell_tags=False,  # A cell that a published book hides is still in the notebook.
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
    document = result.results[0]  # Each access to one of xberg's attributes copies it.
    if len(document.content) > max_size:
        raise TooLargeError(too_large_expanded(max_size))
    return document
