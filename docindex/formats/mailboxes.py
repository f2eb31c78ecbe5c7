"""The messages of an mbox, and how a Maildir names its files. Nothing here parses a message."""

import re
from collections.abc import Container, Iterator
from itertools import chain, count
from typing import IO, NamedTuple

import xxhash

from docindex.formats.limits import BATCH_BYTES

_DATE = rb"(?:[A-Z][a-z]{2} {1,2}\d\d?|\d\d? [A-Z][a-z]{2} \d{4}) {1,2}\d\d?:\d\d"
_SEPARATOR = re.compile(
    rb"\nFrom (?:(?:-? ?|MAILER-DAEMON ?|[^\n]{0,200}?" + _DATE + rb"[^\n]{0,60}?)\r?\n(?=[!-9;-~]{1,99}:)"
    rb"|[^\s@]{1,99}@[^\n]{1,160}\n(?=(?:To|Date|Subject|Content-Type):)"
    rb"|[^\n]{1,260}\n(?=(?i:From|Received|Return-Path|Delivered-To|Message-ID|MIME-Version|X-[\w-]{1,99}):))"
)
"""Not every writer escapes "From " in a body. So a header must follow, and a usual one unless the line has a date."""
_LONGEST_SEPARATOR = 512
STARTS = b"From ", b"\nFrom ", b"\r\nFrom "
_END_OF_HEADERS = re.compile(rb"\n\r?\n")
_FOLDED_VALUE = rb"[^\n]*+(?:\n[ \t][^\n]*+)*+"
_STATUS_HEADER = re.compile(
    rb"\n(?:Status|Content-Length|Lines|X-(?:Status|Keywords|UID|IMAP(?:base)?|Evolution|Gmail-Labels"
    rb"|Mozilla-(?:Status2?|Keys))):" + _FOLDED_VALUE
)
"""Mail programs rewrite these when a message is read, flagged or moved."""
_EXPUNGED = re.compile(rb"\nX-Mozilla-Status: [0-9a-fA-F]{3}([89a-fA-F])?")
"""Thunderbird marks a deleted message with bit 3, and keeps it in the file until the folder is compacted."""
_MESSAGE_ID = re.compile(rb"\nMessage-ID:(?:[ \t]|\r?\n[ \t])*+<?([!-;=?-~]{1,250})", re.IGNORECASE)
_ESCAPED_FROM = re.compile(rb"\n>(?=>*+From )")

_MAILDIR_FLAGS = re.compile(r"[:;!]2,[A-Za-z]*\Z")
"""Where a file's name cannot have a colon, programs write `;` or `!`."""
_DELIVERY_NAME = re.compile(r"\d{9,}\.[^.]*\d[^.]*\.[^.]")


class Message(NamedTuple):
    data: bytes
    """Without its separator and its status. Only its start, if it is too large."""
    is_too_large: bool


def starts_with_message(data: bytes) -> bool:
    return data.startswith(STARTS) and is_between_messages(b"\n" + data[:_LONGEST_SEPARATOR])


def is_between_messages(data: bytes) -> bool:
    """Whether the bytes are line breaks, at least one, and then the start of a message."""
    return bool(_SEPARATOR.match(data, max(len(data) - len(data.lstrip(b"\r\n")) - 1, 0)))


def messages(stream: IO[bytes], max_size: int) -> Iterator[Message]:
    """The messages that are not marked as deleted. Only one is in memory at a time."""
    for data, size in _split(stream, max_size):
        end = found.start() if (found := _END_OF_HEADERS.search(data)) else len(data)
        status = _EXPUNGED.search(headers := b"\n" + data[:end])  # Only the first counts; a sender may add another.
        if data and not (status and status[1]):
            body = _ESCAPED_FROM.sub(b"\n", data[end:]) if b">From " in data else data[end:]
            yield Message((_STATUS_HEADER.sub(b"", headers)[1:] + body).rstrip(b"\r\n") + b"\n", size > max_size)


def _split(stream: IO[bytes], max_size: int) -> Iterator[tuple[bytes, int]]:
    """What lies between separators, with its size. No more of it is kept once it is past `max_size`."""
    parts, size, rest = list[bytes](), 0, b"\n"
    while chunk := stream.read(BATCH_BYTES):
        *ended, rest = _SEPARATOR.split(rest + chunk)
        for last in ended:
            yield b"".join([*parts, last]).lstrip(b"\r\n"), size + len(last)
            parts, size = [], 0
        part, rest = rest[:-_LONGEST_SEPARATOR], rest[-_LONGEST_SEPARATOR:]
        parts += [part] if size <= max_size else []
        size += len(part)
    yield b"".join([*parts, rest]).lstrip(b"\r\n"), size + len(rest)


def message_name(data: bytes, taken: Container[str], stored: Container[str]) -> str:
    """A name that is not taken and does not depend on the message's position: its Message-ID, or else a hash.

    A message that repeats a Message-ID gets both, and keeps that name once it is stored, even if the first is deleted.
    """
    end = _END_OF_HEADERS.search(data)
    found = _MESSAGE_ID.search(b"\n" + data[: end.start() if end else None])
    digest = xxhash.xxh3_64_hexdigest(data)
    plain, exact = (found[1].decode(), f"{found[1].decode()}~{digest}") if found else (digest, digest)
    first = exact if exact in stored else plain
    if first not in taken:
        return first
    return next(name for name in chain([exact, plain], (f"{exact}~{n}" for n in count(2))) if name not in taken)


def split_maildir_path(path: str) -> tuple[str, str] | None:
    """For a file in `cur` or `new`: the folder above that, and the file's name without its flags, which change."""
    folder, _, name = path.rpartition("/")
    maildir, _, state = folder.rpartition("/")
    return (maildir, _MAILDIR_FLAGS.sub("", name)) if state in ("cur", "new") else None


def is_named_by_delivery(path: str) -> bool:
    """Whether the file's name has a Maildir's flags, or the time, serial number and host that delivery gives it."""
    name = path.rpartition("/")[2]
    return bool(_MAILDIR_FLAGS.search(name) or _DELIVERY_NAME.match(name))
