"""A MIME message as its reader sees it: decoded headers, the text of its body, and its attachments' bytes.

It uses the `email` package's old policy, which is eight times as fast as the new one and as tolerant of broken mail.
"""

import codecs
from collections.abc import Iterator
from contextlib import suppress
from email import errors, message_from_bytes, policy, utils
from email.message import Message
from functools import lru_cache
from typing import Any

from docindex.errors import InputError
from docindex.formats.decoding import decode, encoding_of
from docindex.formats.files.content import Content
from docindex.formats.files.html import from_html
from docindex.formats.files.mail_parts import Attachment, Mail, Part, Subject, Unread, mail_fields
from docindex.formats.limits import MAX_DEPTH, TOO_DEEP

_BODIES = "text/plain", "text/html"
_SIGNATURES = "application/pgp-signature", "application/pkcs7-signature", "application/x-pkcs7-signature"
_ENCRYPTED = "multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"
_SUPERSETS = {"iso8859-1": "cp1252", "gb2312": "gb18030", "gbk": "gb18030", "euc_kr": "cp949", "shift_jis": "cp932"}
"""What mail programs mean by these charsets, as browsers do."""
_LONGEST_HEADER = 20_000
"""Decoding a header takes time as the square of its length."""


class _Policy(policy.Compat32):
    charset: str | None = None
    """That of the body, which a header has too if it is not in UTF-8."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        """A header as text. One with bytes beyond ASCII would otherwise lose them."""
        value = value[:_LONGEST_HEADER]
        if value.isascii():
            return value
        data = value.encode("ascii", "surrogateescape")
        with suppress(UnicodeError):
            return data.decode()
        return _text(data, self.charset)


def parse_mail(data: bytes, depth: int) -> Mail:
    """`depth` counts the mails and archives that this one is attached in."""
    message = _parse(data)
    senders, to, cc = [_addresses(", ".join(message.get_all(name, ()))) for name in ("from", "to", "cc")]
    fields = mail_fields(senders, to, cc, _date(message.get("date", "")), message.get("message-id"))
    return Mail(_decoded(message.get("subject", "")), fields, list(_parts_of_message(message, depth)))


def from_mhtml(data: bytes) -> Content:
    """The page that a browser or Word saved with its style sheets and pictures, followed by its frames."""
    message = _parse(data)
    parts = [part for part in message.walk() if part.get_content_type() == "text/html"] or [message]
    page, *frames = (from_html(_text(_payload(part), part.get_content_charset())) for part in parts)
    text = "\n\n".join(filter(None, [page.text, *(frame.text for frame in frames)]))
    return page._replace(title=page.title or _decoded(message.get("subject", "")), text=text)


def _parse(data: bytes) -> Message:
    try:
        message = message_from_bytes(data.removeprefix(codecs.BOM_UTF8).lstrip(), policy=_Policy())
        if not data.isascii():
            settings: dict[str, Any] = {"charset": next(filter(_is_legacy, message.get_charsets()), None)}
            for part in message.walk():
                part.policy = _Policy(**settings)
        return message
    except RecursionError:
        raise InputError("its parts are nested too deeply") from None


def _is_legacy(charset: str | None) -> bool:
    return bool(charset and not charset.startswith(("utf", "us-ascii")))


def _parts_of_message(message: Message, depth: int) -> Iterator[Part]:
    """Who wrote to whom comes last, so that it starts no snippet."""
    yield from _parts(message, depth)
    lines = (f"{name}: {_decoded(value)}" for name in ("From", "To", "Cc") for value in message.get_all(name, ()))
    yield "\n".join(lines)


def _parts(part: Message, depth: int) -> Iterator[Part]:
    kind, name = part.get_content_type(), _decoded(part.get_filename() or "")
    if kind in _ENCRYPTED:
        yield Unread(name, "encrypted or sealed by S/MIME" if "pkcs7" in kind else "encrypted")
    elif part.is_multipart():
        yield from _inner_parts(part, kind, name, depth)
    elif kind not in _SIGNATURES:
        yield _leaf(part, kind, name)


def _inner_parts(part: Any, kind: str, name: str, depth: int) -> Iterator[Part]:
    inner: list[Message] = part.get_payload()
    if kind == "multipart/alternative":
        yield from _best_alternative(inner, depth)
    elif kind.startswith("multipart/"):
        yield from (one for child in inner for one in _parts(child, depth))
    elif kind not in ("message/rfc822", "message/global", "message/news"):  # A report, such as why a mail bounced.
        yield "\n".join(f"{header}: {_decoded(value)}" for block in inner for header, value in block.items())
    elif depth >= MAX_DEPTH:
        yield Unread(name or "forwarded mail", TOO_DEEP)
    else:
        forwarded = _forwarded(part)
        yield Subject(_decoded(forwarded.get("subject", "")) or name)
        yield from _parts_of_message(forwarded, depth + 1)


def _forwarded(part: Any) -> Message:
    """The standard forbids base64 for an attached mail, so `email` leaves that as the body of one without headers."""
    message: Message = part.get_payload(0)
    if message.keys() or part.get("content-transfer-encoding", "").strip().lower() != "base64":
        return message
    message["Content-Transfer-Encoding"] = "base64"
    return _parse(_payload(message))


def _best_alternative(forms: list[Message], depth: int) -> list[Part]:
    """The last form that has text, which is the one that a mail program shows. A calendar entry is not shown."""
    shown = [form for form in forms if form.is_multipart() or form.get_content_type() in _BODIES] or forms
    parts: list[Part] = []
    for form in reversed(shown):
        parts = [*_parts(form, depth), *parts]
        if any(type(part) is str and part.strip() for part in parts):
            break
    return parts


def _leaf(part: Message, kind: str, name: str) -> Part:
    data, charset = _payload(part), part.get_content_charset()
    if any(isinstance(defect, errors.InvalidBase64LengthDefect) for defect in part.defects):
        return Unread(name, "its base64 is cut short")
    is_attached = part.get_content_disposition() == "attachment"
    if name or is_attached or not (kind in _BODIES or kind.startswith("multipart/")):  # Multipart without its boundary.
        data = _text(data, charset).encode(errors="replace") if charset and kind.startswith("text/") else data
        return Attachment(name, kind, data, is_attached)
    text = _text(data, charset).replace("\r\n", "\n")
    if kind == "text/html":
        return from_html(text).text
    # With DelSp, the writer broke lines within words, as it must in Japanese.
    return text.replace(" \n", "") if str(part.get_param("delsp")).lower() == "yes" else text


def _payload(part: Any) -> bytes:
    if (encoding := part.get("content-transfer-encoding", "")) != encoding.strip():
        part.replace_header("content-transfer-encoding", encoding.strip())  # Or it would not be recognised.
    return part.get_payload(decode=True) or b""


def _text(data: bytes, charset: str | None) -> str:
    """Without a charset that Python knows, the bytes are read as a file's are. So is "us-ascii", a mere default."""
    with suppress(LookupError, ValueError):
        if (name := codecs.lookup(charset or "ascii").name) != "ascii":
            return data.decode(_SUPERSETS.get(name, name), "replace")
    try:
        return decode(data, encoding_of(data, None))
    except InputError:
        return data.decode(errors="replace")


@lru_cache(4096)
def _decoded(header: str) -> str:
    """The header on one line, with its encoded words decoded."""
    header = " ".join(header.split())
    if "=?" in header:
        with suppress(ValueError):  # A word whose charset gives lone surrogates.
            return str(policy.default.header_factory("subject", header))
    return header


@lru_cache(4096)
def _addresses(header: str) -> list[str]:
    header = header if "@" in header else header.replace(" at ", "@")  # As Mailman's archives hide them.
    with suppress(RecursionError):  # Comments within comments.
        found = [address for _, address in utils.getaddresses([header]) if address]
        return [address for address in found if "@" in address] or found[:1]
    return []


def _date(header: str) -> str | None:
    with suppress(ValueError, OverflowError, IndexError):
        return utils.parsedate_to_datetime(header).isoformat()
    return None
