"""Fields are indexed as terms, so that filters and facets read postings and not documents."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain
from operator import add
from typing import Any, get_args

import msgspec
import xxhash

from docindex.documents import Fields

FIELD_MARK = "\x01"
"""Starts the term of a field's value. It sorts before the term of any word."""

CONTEXT_MARK = "\x02"
"""Starts the term of a word in a file's name, a title or a heading, as posted on each passage that it speaks for."""

ALIAS_MARK = "\x03"
"""Starts the term of an alias, such as a whole identifier or a part of one. No norm or comparison counts it."""

FIRST_WORD_TERM = "\x04"
LAST_TERM = "\U0010ffff"

MAX_LENGTH = 256
"""A longer name or value is indexed as its start and a hash, which fits any database key."""

FILE_FIELDS = "file.type", "file.folder", "mail.from", "mail.date", "mail.id"
"""The fields with one value that a file gets by itself. A mail has lists too, and front matter gives `meta.*`."""

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
SPELT_DATE = re.compile(
    r"(?:\d\d?([/-])\d\d?\1(?:\d\d){1,2}|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d|\d{4}([/.])\d\d?\2\d\d?"
    rf"|(?:[a-z]{{3,9}}, )?(?:\d\d?[ -]{_MONTH}|{_MONTH} \d\d?(?:st|nd|rd|th)?,?)[ -](?:\d\d){{1,2}})"
    r"(?:$|,? (?:at )?\d\d?:\d\d)",
    re.IGNORECASE | re.ASCII,
)
"""Matches a date that is not written as ISO 8601 has it, and so does not sort as one."""

Value = str | int | float | bool

_SCALARS = frozenset(get_args(Value))
_encode, _encode_lines = msgspec.json.encode, msgspec.json.Encoder().encode_lines


def field_prefix(name: str) -> str:
    """What the terms of all of a field's values start with. Names ignore case."""
    return f"{FIELD_MARK}{_encode(shorten(name.casefold(), MAX_LENGTH // 4)).decode()}\t"


def field_terms(documents: list[Fields]) -> tuple[list[str], list[int]]:
    """The terms of each document's fields in turn, and how many each document has.

    There is a term for each value, for each item of a list, and for each value in an object, as `name.key`.
    """
    names, values = list(chain.from_iterable(documents)), list(chain.from_iterable(map(dict.values, documents)))
    counts = list(map(len, documents))
    if not _SCALARS.issuperset(map(type, values)):
        flat = [list(_flatten(fields, "")) for fields in documents]
        names = [name for pairs in flat for name, _ in pairs]
        values = [value for pairs in flat for _, value in pairs]
        counts = list(map(len, flat))
    prefixes = {name: field_prefix(name) for name in set(names)}
    lines = _encode_lines(values).decode().split("\n")
    for at in [at for at, line in enumerate(lines) if len(line) > MAX_LENGTH or not line.isascii()]:
        lines[at] = _encode(shorten(values[at])).decode() if type(values[at]) is str else lines[at]
    return list(map(add, map(prefixes.__getitem__, names), lines)), counts


def name_of(term: str) -> str:
    return msgspec.json.decode(term[1 : term.index("\t")], type=str)


def values_of(terms: list[str]) -> list[Value]:
    """The values that terms of one field stand for."""
    start = terms[0].index("\t") + 1 if terms else 0
    values: list[Value] = msgspec.json.decode(f"[{','.join([term[start:] for term in terms])}]")
    return values


def shorten(text: str, length: int = MAX_LENGTH) -> str:
    text = unicodedata.normalize("NFC", text)  # macOS writes accents as characters of their own.
    return text if len(text) <= length else f"{text[:length]}…{xxhash.xxh3_64_hexdigest(text.encode())}"


def _flatten(value: Any, name: str) -> Iterator[tuple[str, Value]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flatten(inner, f"{name}.{key}" if name else key)
    elif isinstance(value, list):
        for item in value:
            yield from _flatten(item, name)
    elif value is not None:
        yield name, value
