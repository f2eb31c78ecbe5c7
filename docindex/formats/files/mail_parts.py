"""A parsed mail, as it passes from its parser's process to the one that reads its attachments."""

from typing import NamedTuple

from docindex.documents import Fields


class Subject(NamedTuple):
    """Starts a forwarded mail."""

    text: str


class Attachment(NamedTuple):
    name: str
    """Empty if it has none."""
    media_type: str
    data: bytes
    is_listed: bool
    """Whether a mail program lists it, as it does not a picture within the body."""


class Unread(NamedTuple):
    name: str
    reason: str


Part = str | Subject | Attachment | Unread


class Mail(NamedTuple):
    subject: str
    fields: Fields
    parts: list[Part]
    """In reading order, with those of forwarded mails."""


def mail_fields(senders: list[str], to: list[str], cc: list[str], date: str | None, id_: str | None) -> Fields:
    """Addresses are in lower case, so that one comparison finds all of a person's mail."""
    senders, to, cc = ([address.lower() for address in addresses] for addresses in (senders, to, cc))
    fields = {"mail.from": senders[0] if senders else None, "mail.to": to, "mail.date": date, "mail.cc": cc}
    fields["mail.id"] = id_ and id_.partition(">")[0].strip().lstrip("<")
    return {name: value for name, value in fields.items() if value}
