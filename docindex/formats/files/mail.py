"""The subject and text of a mail with its attachments, which xberg parses. Secret attachments are left out."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from docindex.formats.files.content import Content
from docindex.formats.files.html import from_html
from docindex.formats.files.office import parse, without_marks
from docindex.formats.secrets import is_environment_file, is_key_file, left_out

_FAILED_ATTACHMENT = re.compile(r"Failed to extract '(.*?)': (.*)")


def from_mail(data: bytes, suffix: str, max_size: int, allow_secrets: bool) -> Content:
    document = parse(_prepared_mail(data) if suffix == ".eml" else data, suffix, max_size)
    secrets = [] if allow_secrets else list(_secret_attachments(document))
    text = without_marks(_without_lines(document.content, [secret for _, secret in secrets]))
    notes = [left_out(f'the secret attachment "{name}"') for name, _ in secrets] + _unread_attachments(document)
    return Content(document.metadata.subject, text, notes=tuple(notes))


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
