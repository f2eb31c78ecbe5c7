"""A file that is one document: its bytes to its title and text, by the extractor for its format."""

import os
import re
from pathlib import Path

from msgspec.structs import replace

from docindex.formats import secrets
from docindex.formats.containers import COMPOUND, GZIP, ZIP, expanded_size, gunzip
from docindex.formats.decoding import decode, encoding_of
from docindex.formats.files.content import Content, clean_title
from docindex.formats.files.html import from_html, from_xml
from docindex.formats.files.mail import from_mail
from docindex.formats.files.markdown import from_markdown
from docindex.formats.files.office import from_office
from docindex.formats.files.pdf import from_pdf
from docindex.formats.files.rst import from_rst
from docindex.formats.isolation import isolated
from docindex.formats.limits import MEGABYTE, expansion_limit, too_large
from docindex.formats.options import Options
from docindex.formats.problems import NoTextError, TooLargeError
from docindex.formats.values import clean_text

__all__ = ["NO_TEXT", "Content", "read_content", "read_file", "split_name"]

NO_TEXT = "no text"

_OFFICE = {".pdf", ".docx", ".docm", ".pptx", ".pptm", ".xlsx", ".xlsm", ".odt", ".ods", ".odp", ".epub", ".rtf"}
_OFFICE |= {".eml", ".ipynb"}
_OLD_OFFICE = {".doc", ".ppt", ".xls", ".msg"}
"""Text files have these suffixes too, so the first bytes decide."""
_SIGNATURES = {b"%PDF-": ".pdf", b"{\\rtf": ".rtf"}
_MARKUP = dict.fromkeys([".html", ".htm", ".xhtml"], from_html) | dict.fromkeys([".xml", ".rss", ".svg"], from_xml)
_MARKDOWN = {".md", ".markdown", ".mdx"}
_HTML_START = re.compile(r"\s*<(!doctype html|html)", re.IGNORECASE)
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]{0,40}m")
_START_BYTES = 1 << 16
_READ_BYTES = os.O_RDONLY | getattr(os, "O_BINARY", 0)


def split_name(name: str) -> tuple[str, str]:
    """A file's stem and its suffix in lower case, both as they would be without `.gz`."""
    name = os.path.basename(name[:-3] if name.lower().endswith(".gz") and len(name) > 3 else name)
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
    suffix = _format(name, data)
    if data and _is_office(suffix, data):
        content = _from_binary(data, suffix, max_size, allow_secrets)
    else:
        encoding = encoding_of(data, options.encoding)
        content = _from_text(decode(data, encoding), suffix)
        content = content._replace(guessed_encoding=encoding.name) if encoding.guessed else content
    if not content.text or content.text.isspace():
        raise NoTextError("no text; if it is a scan, it needs OCR first" if suffix == ".pdf" else NO_TEXT)
    content = content if allow_secrets else _without_keys(content)
    return content._replace(title=clean_title(content.title or "") or None, text=clean_text(content.text))


def read_file(path: str, max_size: int) -> bytes:
    """The file's bytes. One that is too large, or large and binary, is refused after reading only its start."""
    descriptor = os.open(path, _READ_BYTES)  # For a small file, `open` takes twice as long.
    try:
        start = os.read(descriptor, _START_BYTES)
        if len(start) <= max_size and not os.read(descriptor, 1):
            return start
    finally:
        os.close(descriptor)
    size = os.path.getsize(path)
    if size > MEGABYTE and not (start.startswith(GZIP) or _is_office(_format(path, start), start)):
        encoding_of(start, None)  # Raises for a binary file.
    if size > max_size:
        raise TooLargeError(too_large(max_size))
    return Path(path).read_bytes()


def _format(name: str, data: bytes) -> str:
    """The suffix that stands for the file's format."""
    stem, suffix = split_name(name)
    if suffix == ".txt" and stem.endswith((".rst", ".md")):  # As Sphinx publishes a page's source.
        return stem[stem.rindex(".") :]
    return _SIGNATURES.get(data[:5], suffix)


def _is_office(suffix: str, data: bytes) -> bool:
    return suffix in _OFFICE or (suffix in _OLD_OFFICE and data.startswith((COMPOUND, ZIP)))


def _from_binary(data: bytes, suffix: str, max_size: int, allow_secrets: bool) -> Content:
    size = expanded_size(data, max_size)
    if suffix in (".eml", ".msg"):
        return isolated(from_mail, data, suffix, max_size, allow_secrets, size=size)
    if suffix == ".pdf" and b"%PDF-" in data[:1024]:
        return isolated(from_pdf, data, max_size, size=size)
    return isolated(from_office, data, suffix, max_size, size=size)


def _from_text(text: str, suffix: str) -> Content:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\x1b" in text:
        text = _COLOUR_CODE.sub("", text)  # In a log, a colour's code would become part of the next word.
    if suffix == ".rst":
        return from_rst(text)
    if suffix in _MARKDOWN:  # Its parser is written in Python, and needs several times the others' allowance.
        return isolated(from_markdown, text, size=5 * len(text))
    parse = from_html if _HTML_START.match(text) else _MARKUP.get(suffix)
    return isolated(parse, text, size=len(text)) if parse else Content(None, text)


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
