"""The title and text of PDF, Office, OpenDocument, EPUB, RTF and mail files, which xberg parses."""

import re
from contextlib import suppress
from typing import Any

from docindex.errors import InputError
from docindex.formats.containers import ZIP
from docindex.formats.files.html import Extracted, from_html
from docindex.formats.problems import NoTextError

_XBERG_MARK = re.compile(r" \(style_name: [^()\n]*\)$|\[\^\d+\]", re.MULTILINE)
_BROKEN_WORD = re.compile(r"(?<=[^\W\d_]{2})-\n(?=[a-zß-ÿа-я]{2})")
_RTF_ESCAPE = re.compile(r"\\['u]")


def from_office(data: bytes, suffix: str, max_size: int) -> Extracted:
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
    """The mail with its HTML body turned into text, because xberg takes a style sheet there for text."""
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
