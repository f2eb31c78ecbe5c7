"""Bytes to text. What is not UTF-8 is read in the `--encoding` given, or else in the one that chardet detects."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO, NamedTuple

from docindex.errors import InputError
from docindex.formats.limits import BATCH_BYTES
from docindex.formats.problems import Log, NoTextError
from docindex.formats.values import clean_text

_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]


class Encoding(NamedTuple):
    name: str
    guessed: bool = False
    errors: str = "replace"


_UTF8 = Encoding("utf-8")


def encoding_of(data: bytes, given: str | None) -> Encoding:
    """The encoding that is given applies only to what is not Unicode, because a folder often has both kinds of file."""
    # UTF-16 and binary files, with their NULs, and ISO-2022, with its escapes, can be valid as UTF-8 too.
    if b"\0" not in data and b"\x1b$" not in data and (data.isascii() or _is_utf8(data, allow_damage=not given)):
        return _UTF8
    import chardet

    found = chardet.detect(
        data,
        max_bytes=len(data),
        prefer_superset=True,
        include_encodings=_UNICODE if given else None,
        no_match_encoding=None,
    )
    name = found["encoding"]
    if name is None and found["confidence"]:  # With no confidence, None means only that no candidate fits.
        raise NoTextError("binary")
    if name and name.lower() in _UNICODE and found["confidence"] > 0.5:
        return Encoding(name.lower().removesuffix("-sig"))
    return Encoding(codecs.lookup(given).name, errors="strict") if given else Encoding(name or "cp1252", guessed=True)


def _is_utf8(data: bytes, allow_damage: bool) -> bool:
    """Damaged UTF-8, which chardet rules out, has at least two sound characters beyond ASCII for each stray byte."""
    text = data.decode(errors="ignore")
    stray = len(data) - len(text.encode())
    return not stray or (allow_damage and 2 * stray <= len(text) - len(text.encode("ascii", "ignore")))


def decode(data: bytes, encoding: Encoding) -> str:
    try:
        return data.decode(encoding.name, encoding.errors).removeprefix("\ufeff")
    except UnicodeError:
        raise _not_in(encoding) from None


def read_lines(data: bytes, name: str) -> list[str]:
    """The lines of a small file, such as queries or stop words, blank ones too, without their endings."""
    try:
        lines = re.split(r"\r\n?|\n", clean_text(decode(data, encoding_of(data, None))))
    except InputError as error:
        raise InputError(f"{name} cannot be read as text: {error}.") from None
    return lines if lines[-1] else lines[:-1]


def utf8_chunks(stream: IO[bytes], given: str | None, log: Log) -> Iterator[bytes]:
    """The stream in UTF-8 without a byte-order mark. A chunk may end within a character."""
    chunks = iter(lambda: stream.read(BATCH_BYTES), b"")
    for chunk in chunks:
        if not given and chunk.isascii() and b"\0" not in chunk:  # ASCII says nothing yet about the encoding.
            yield chunk
            continue
        chunk += stream.read(BATCH_BYTES // 4) + stream.readline(BATCH_BYTES)  # Enough to judge, in whole characters.
        encoding = encoding_of(chunk, given)
        if encoding.guessed:
            log.guess(encoding.name)
        rest = chain([chunk.removeprefix(codecs.BOM_UTF8)], chunks)
        yield from rest if encoding.name == "utf-8" else map(str.encode, _decode_chunks(rest, encoding))


def _decode_chunks(chunks: Iterator[bytes], encoding: Encoding) -> Iterator[str]:
    try:
        yield from codecs.iterdecode(chunks, encoding.name, encoding.errors)
    except UnicodeError:
        raise _not_in(encoding) from None


def _not_in(encoding: Encoding) -> InputError:
    return InputError(f"it is not in {encoding.name}; give another --encoding")
