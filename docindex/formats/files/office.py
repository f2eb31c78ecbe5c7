"""The title and text of PDF, Office, OpenDocument, EPUB, RTF and mail files, which xberg parses."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from docindex.errors import InputError
from docindex.formats.containers import ZIP
from docindex.formats.files.content import Content
from docindex.formats.files.html import from_html
from docindex.formats.limits import too_large_expanded
from docindex.formats.problems import NoTextError
from docindex.formats.secrets import is_environment_file, is_key_file, left_out

_XBERG_MARK = re.compile(r" \(style_name: [^()\n]*\)$|\[\^\d+\]", re.MULTILINE)
_BROKEN_WORD = re.compile(r"(?<=[^\W\d_]{2})-\n(?=[a-zß-ÿа-я]{2})")
_FAILED_ATTACHMENT = re.compile(r"Failed to extract '(.*?)': (.*)")
_RTF_ESCAPE = re.compile(r"\\['u]")


def from_office(data: bytes, suffix: str, max_size: int, allow_secrets: bool) -> Content:
    document = _xberg(_prepared_mail(data) if suffix == ".eml" else data, suffix, max_size)
    title = document.metadata.subject if suffix in (".eml", ".msg") else document.metadata.title
    text: str = document.content
    if len(text) > max_size:
        raise NoTextError(too_large_expanded(max_size))
    secrets = [] if allow_secrets else list(_secret_attachments(document))
    text = _without_lines(text, [secret for _, secret in secrets])
    if suffix == ".pdf":
        if not text.strip() and b"%%EOF" not in data[-2048:]:
            raise InputError("it is damaged (the PDF is cut short)")
        text = _BROKEN_WORD.sub("", text)
    # xberg leaves the escapes in an RTF title, and marks footnotes and the styles of Word's headings.
    title = None if _RTF_ESCAPE.search(title or "") else title
    notes = [left_out(f'the secret attachment "{name}"') for name, _ in secrets] + _unread_attachments(document)
    return Content(title, _XBERG_MARK.sub("", text), notes=tuple(notes))


def _unread_attachments(document: Any) -> list[str]:
    failures = (_FAILED_ATTACHMENT.match(warning.message) for warning in document.processing_warnings)
    return [f'the attachment "{failure[1]}" could not be read ({failure[2]:.200})' for failure in failures if failure]


def _secret_attachments(document: Any) -> Iterator[tuple[str, str]]:
    """The name and text of each secret among the attachments, and among the files that those hold."""
    for child in document.children or []:
        if is_environment_file(child.path) or is_key_file(child.result.content):
            yield child.path, child.result.content
        else:
            yield from ((f"{child.path}/{name}", text) for name, text in _secret_attachments(child.result))


def _without_lines(text: str, unwanted: list[str]) -> str:
    """The text without the lines of the unwanted texts. xberg joins attachments to a mail, and may indent them."""
    lines = {line.strip() for other in unwanted for line in other.splitlines()} - {""}
    return "\n".join(line for line in text.splitlines() if line.strip() not in lines) if lines else text


def _prepared_mail(mail: bytes) -> bytes:
    """The mail in a form that xberg reads well. It would take the style sheet of an HTML body for text."""
    from email import message_from_bytes, policy

    message: Any = message_from_bytes(mail, policy=policy.default)
    is_changed = any([_mark_as_attachment(part) for part in message.walk() if part.get_filename()])  # noqa: C419
    body = message.get_body(("plain", "html"))
    if body is not None and body.get_content_subtype() == "html":
        with suppress(LookupError):  # A charset that Python does not know.
            body.set_content(from_html(body.get_content()).text, cte="base64")
            is_changed = True
    return bytes(message) if is_changed else mail


def _mark_as_attachment(part: Any) -> bool:
    """Whether the part needed it. xberg would take an inline file for the body, and a saved mail for plain text."""
    from email import message_from_bytes

    name = " ".join(part.get_filename().split())
    if name.lower().endswith(".eml") and not part.is_multipart():
        part.set_content(message_from_bytes(part.get_payload(decode=True), policy=part.policy), filename=name)
    elif part.is_attachment():
        return False
    del part["Content-Disposition"]
    part.add_header("Content-Disposition", "attachment", filename=name)
    return True


def _xberg(data: bytes, suffix: str, max_size: int) -> Any:
    import asyncio

    import xberg

    config = xberg.ExtractionConfig(
        disable_ocr=True,
        tree_sitter=xberg.TreeSitterConfig(enabled=False),  # It would download a grammar for attached source code.
        use_cache=False,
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
    return result.results[0]
