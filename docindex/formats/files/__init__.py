"""A file that is one document: its bytes to its title and text, by the extractor for its format."""

import os
import re
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from docindex.formats import secrets
from docindex.formats.containers import COMPOUND, GZIP, gunzip
from docindex.formats.decoding import decode, encoding_of
from docindex.formats.files.content import Content, clean_title
from docindex.formats.files.kinds import IMAGE, NEEDS_OCR, binary_format, from_binary, from_text
from docindex.formats.files.mail import from_mail, from_saved_page
from docindex.formats.files.ocr import GIVE_OCR
from docindex.formats.files.outlook import from_outlook
from docindex.formats.isolation import isolated
from docindex.formats.limits import MEGABYTE, expansion_limit, too_large
from docindex.formats.options import Options
from docindex.formats.problems import NO_TEXT, NoTextError, TooLargeError
from docindex.formats.values import clean_fields, clean_text

__all__ = ["NO_TEXT", "Content", "read_content", "read_file", "read_start", "split_name"]

_MAILS = ".eml", ".emlx", ".mhtml", ".mht"
_EMLX_LENGTH = re.compile(rb"(\d{1,10}) *\r?\n")
"""Apple Mail's file has the message's length, the message, and then its own notes on it."""
_START_BYTES = 1 << 16
_READ_BYTES = os.O_RDONLY | getattr(os, "O_BINARY", 0)


def split_name(name: str) -> tuple[str, str]:
    """A file's stem and its suffix in lower case, both as they would be without `.gz`."""
    name = name[:-3] if name[-3:].lower() == ".gz" and len(name) > 3 else name
    name = os.path.basename(name) if "/" in name or os.sep in name else name
    stem, _, extension = name.rpartition(".")  # `pathlib` would take a third of the time of reading a small file.
    return (stem, f".{extension.lower()}") if stem and extension else (name, "")


def read_content(name: str, data: bytes, options: Options, *, allow_secrets: bool = False) -> Content:
    """Raises `NoTextError` for a file to skip, and another `InputError` for one that cannot be read.

    Unless `allow_secrets` is set, a secret raises `SecretError`, and one within a document is left out of its text.
    """
    if not allow_secrets:
        secrets.refuse_environment_file(name)
    max_size = min(options.max_size, expansion_limit(len(data), options.max_size))
    if data.startswith(GZIP):
        data = gunzip(data, max_size)
    suffix = _suffix(name)
    kind = binary_format(suffix, data)
    if data and not kind and _is_mail(suffix, data):
        content = _from_mail(data, suffix, options, allow_secrets)
    elif kind:
        content = from_binary(data, kind, options, max_size)
    else:
        encoding = encoding_of(data, options.encoding)
        content = from_text(decode(data, encoding), suffix)
        content = content._replace(guessed_encoding=encoding.name) if encoding.guessed else content
    if not content.text or content.text.isspace():
        hints = [GIVE_OCR] if kind == ".pdf" and not options.ocr else content.notes
        raise NoTextError("; ".join([NO_TEXT, *hints]))
    content = content if allow_secrets else _without_keys(content)
    if fields := content.fields:
        content = content._replace(fields=clean_fields(fields if allow_secrets else secrets.blanked(fields)))
    title = content.title and clean_title(content.title)
    return Content(title or None, clean_text(content.text), *content[2:])


def read_start(path: str) -> tuple[bytes, bool]:
    """The file's first bytes, and whether they are all of it."""
    descriptor = os.open(path, _READ_BYTES)  # For a small file, `open` takes twice as long.
    try:
        return os.read(descriptor, _START_BYTES), not os.read(descriptor, 1)
    finally:
        os.close(descriptor)


def read_file(path: str, max_size: int, ocr: bool = False) -> bytes:
    """The file's bytes. One that is too large, or large and binary, is refused after reading only its start."""
    start, is_whole = read_start(path)
    if is_whole and len(start) <= max_size:
        return start
    size = os.path.getsize(path)
    kind = binary_format(suffix := _suffix(path), start)
    if kind == IMAGE and not ocr:
        raise NoTextError(NEEDS_OCR)
    if size > MEGABYTE and not (kind or start.startswith(GZIP) or _is_mail(suffix, start)):
        encoding_of(start, None)  # Raises for a binary file.
    if size > max_size:
        raise TooLargeError(too_large(max_size))
    return Path(path).read_bytes()


def _suffix(name: str) -> str:
    stem, suffix = split_name(name)
    is_page_source = suffix == ".txt" and stem.endswith((".rst", ".md"))  # As Sphinx publishes it.
    return stem[stem.rindex(".") :] if is_page_source else suffix


def _is_mail(suffix: str, data: bytes) -> bool:
    is_saved_page = suffix in (".doc", ".xls") and b"multipart/related" in data[:2048]  # As wikis export "to Word".
    return is_saved_page or suffix in _MAILS or (suffix == ".msg" and data.startswith(COMPOUND))


def _from_mail(data: bytes, suffix: str, options: Options, allow_secrets: bool) -> Content:
    if suffix == ".emlx" and (length := _EMLX_LENGTH.match(data)):
        data = data[length.end() : length.end() + int(length[1])]
    if suffix in (".eml", ".emlx"):
        return from_mail(data, options, partial(read_content, options=options, allow_secrets=allow_secrets))
    if suffix == ".msg":
        return isolated(from_outlook, data, options.max_size, allow_secrets, size=len(data))
    return from_saved_page(data)


def _without_keys(content: Content) -> Content:
    if not (keys := secrets.key_spans(content.text)):
        return content
    secrets.refuse_key_file(content.text)
    title = content.title and secrets.without(content.title, secrets.key_spans(content.title))
    text = secrets.without(content.text, keys)
    headings = [
        one for one in content.outline.headings if text[one.start : one.end] == content.text[one.start : one.end]
    ]
    notes = (*content.notes, secrets.left_out("a private key"))
    return content._replace(title=title, text=text, notes=notes, outline=replace(content.outline, headings=headings))
