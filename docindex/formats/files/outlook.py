"""A mail that Outlook saved as `.msg`, with its attachments, which xberg parses. Secret attachments are left out."""

import re
from collections.abc import Iterator
from typing import Any

from docindex.documents import Fields
from docindex.formats.files.content import Content
from docindex.formats.files.mail_parts import mail_fields
from docindex.formats.files.office import parse, without_marks
from docindex.formats.secrets import is_environment_file, is_key_file, left_out

_PEOPLE = re.compile(r"^(?:From|To|C[Cc]): .*", re.MULTILINE)
_FAILED_ATTACHMENT = re.compile(r"Failed to extract '(.*?)': (.*)")


def from_outlook(data: bytes, max_size: int, allow_secrets: bool) -> Content:
    document = parse(data, ".msg", max_size)
    secrets = [] if allow_secrets else list(_secret_attachments(document))
    text = _with_people_last(without_marks(_without_lines(document.content, [secret for _, secret in secrets])))
    notes = [left_out(f'the secret attachment "{name}"') for name, _ in secrets] + _unread_attachments(document)
    return Content(document.metadata.subject, text, notes=tuple(notes), fields=_fields(document.metadata))


def _with_people_last(text: str) -> str:
    """xberg starts with the headers. As in other mail, only those that name people stay, and they come last."""
    headers, _, body = text.partition("\n\n")
    if not (body and headers.startswith(("Subject: ", "From: "))):
        return text
    return "\n".join([f"{body.rstrip()}\n", *_PEOPLE.findall(headers)]).rstrip()


def _fields(metadata: Any) -> Fields:
    from email.utils import parseaddr

    mail = metadata.format.email
    to, cc = ([parseaddr(one)[1] for one in people] for people in (mail.to_emails, mail.cc_emails))
    senders = [parseaddr(mail.from_email)[1]] if mail.from_email else []
    return mail_fields(senders, to, cc, metadata.created_at, mail.message_id)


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
