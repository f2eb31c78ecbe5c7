"""Bytes to text."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO, NamedTuple

from docindex.errors import InputError
from docindex.formats.limits import BATCH_BYTES
from docindex.formats.rows import Log

_WIDE_MARKS = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE
_SHORT_UTF16 = re.compile(rb"([\t-~]\0){2,8}|(\0[\t-~]){2,8}")
"""Without a mark, and too short for chardet."""


class NoTextError(InputError):
    """The file is sound, but there is nothing in it to index."""


class Encoding(NamedTuple):
    name: str
    guessed: bool = False
    errors: str = "replace"


def encoding_of(data: bytes, given: str | None) -> Encoding:
    """One that is given is for the files that need it: a folder often has Unicode files beside older ones."""
    if data.startswith(_WIDE_MARKS):
        return Encoding("utf-32" if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)) else "utf-16")
    if given and not _is_plainly_utf8(data):
        return Encoding("utf-8-sig" if codecs.lookup(given).name == "utf-8" else given, errors="strict")
    if _is_utf8(data):
        return Encoding("utf-8-sig")
    if short := _SHORT_UTF16.fullmatch(data):
        return Encoding("utf-16-le" if short[1] else "utf-16-be", guessed=True)
    import chardet

    name = chardet.detect(data, max_bytes=len(data), prefer_superset=True)["encoding"]
    if name is None:
        raise NoTextError("binary")
    return Encoding(name, guessed=True)


def _is_plainly_utf8(data: bytes) -> bool:
    """Text in another encoding is hardly ever valid UTF-8 as well, unless it is ASCII."""
    try:
        return not (codecs.getincrementaldecoder("utf-8")().decode(data).isascii() or b"\0" in data)
    except UnicodeError:
        return False


def _is_utf8(data: bytes) -> bool:
    """A stray NUL or a character cut short must not make a whole file binary, or garble its other characters."""
    if b"\0" in data and data.count(0) > 1 + len(data) // 100:
        return False
    if data.isascii():
        return b"\x1b$" not in data  # Starts Japanese in ISO-2022-JP.
    text = data.decode(errors="ignore")
    stray_bytes, sound_characters = len(data) - len(text.encode()), len(text) - len(text.encode("ascii", "ignore"))
    return stray_bytes <= sound_characters // 2


def decode(data: bytes, encoding: Encoding) -> str:
    try:
        return data.decode(encoding.name, encoding.errors)
    except UnicodeError:
        raise _not_in(encoding) from None


def utf8_chunks(stream: IO[bytes], given: str | None, log: Log) -> Iterator[bytes]:
    """The stream in UTF-8 without a byte-order mark. A chunk may end within a character."""
    chunks = iter(lambda: stream.read(BATCH_BYTES), b"")
    for chunk in chunks:
        if not given and chunk.isascii() and b"\0" not in chunk:  # It says nothing yet about the encoding.
            yield chunk
            continue
        chunk += stream.read(BATCH_BYTES // 4)  # The first telling byte may be the chunk's last.
        encoding = encoding_of(chunk, given)
        if encoding.guessed:
            log.guess(encoding.name)
        if encoding.name == "utf-8-sig":
            yield from chain([chunk.removeprefix(codecs.BOM_UTF8)], chunks)
        else:
            yield from _recode(chain([chunk], chunks), encoding)


def _recode(chunks: Iterator[bytes], encoding: Encoding) -> Iterator[bytes]:
    try:
        for text in codecs.iterdecode(chunks, encoding.name, encoding.errors):
            yield text.encode(errors="replace")
    except UnicodeError:
        raise _not_in(encoding) from None


def _not_in(encoding: Encoding) -> InputError:
    return InputError(f"it is not in {encoding.name.removesuffix('-sig')}; give another --encoding")
