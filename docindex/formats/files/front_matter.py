"""The fields `meta.*` that the YAML or TOML at the top of a Markdown file gives."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, time
from itertools import islice
from typing import Any

from docindex.documents import Fields
from docindex.formats.files.content import Content

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ ]*\n((?:.*\n){1,200}?)\1[ ]*$", re.MULTILINE)
_HAS_KEY = re.compile(r"^[\w-]+ *[:=]", re.MULTILINE)
_LARGEST, _MOST_VALUES, _DEEPEST = 20_000, 1000, 8
"""YAML's aliases can make a few lines stand for endless values."""
_TRUTHS = {"true": True, "false": False}
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(\.\d{0,9}[1-9])?", re.ASCII)
"""Only those that would be written the same way again, so that the version 1.10 and the code 007 stay text."""
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_PLAIN_DATE = re.compile(
    rf"(?:\d{{4}}([-/])\d\d?\1\d\d?|(?:\d\d? {_MONTH}|{_MONTH} \d\d?(?:st|nd|rd|th)?),? \d{{4}})"
    r"(?:[T ]\d\d?:\d\d(?::\d\d(?:\.\d{1,9})?)?(?: ?[ap]m)?(?: ?(?-i:Z|UTC|GMT|[+-]\d\d:?\d\d))?)?",
    re.IGNORECASE | re.ASCII,
)
"""Its year comes first or its month is named, and any time zone is a number or UTC."""


def find_front_matter(markup: str) -> re.Match[str] | None:
    """Its groups are the fence and what it encloses. Without a key, the fences are only two rules."""
    found = _FRONT_MATTER.match(markup)
    return found if found and _HAS_KEY.search(found[2]) else None


def with_front_matter(content: Content, markup: str) -> Content:
    """The content with the fields, or with a note if the front matter is malformed."""
    if not (found := find_front_matter(markup)):
        return content
    try:
        values = _load(found[2], is_toml=found[1] == "+++")
    except ValueError as error:
        return content._replace(notes=(*content.notes, f"its front matter gives no fields, because it is {error}"))
    return content._replace(fields=_fields(values) if isinstance(values, dict) else None)


def _load(text: str, is_toml: bool) -> Any:
    """YAML's values are all read as text, because its own rules make `no` false and `12:30` a number."""
    import tomllib

    import yaml

    # The YAML parser calls itself for each level, in C, where nothing stops it from overflowing the stack.
    if len(text) > _LARGEST or sum(map(text.count, ["[", "{", "- ", "? "])) > _MOST_VALUES:
        raise ValueError("too large")
    try:
        return tomllib.loads(text) if is_toml else yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except (yaml.YAMLError, ValueError, RecursionError):
        raise ValueError(f"not valid {'TOML' if is_toml else 'YAML'}") from None


def _fields(values: dict[str, Any]) -> Fields:
    fields: Fields = {}
    for name, value, is_in_list in islice(_walk(values, "meta", False, 0), _MOST_VALUES):
        if isinstance(value, dict | list) or value in ("", "~", "null"):
            continue
        if is_in_list and isinstance(fields.setdefault(name, []), list):
            fields[name].append(_typed(value))
        else:
            fields[name] = _typed(value)
    return fields


def _walk(value: Any, name: str, is_in_list: bool, depth: int) -> Iterator[tuple[str, Any, bool]]:
    """Every value and collection, with its dotted name and whether it is in a list."""
    yield name, value, is_in_list
    if isinstance(value, dict) and depth < _DEEPEST:
        for key, inner in value.items():
            yield from _walk(inner, f"{name}.{key}", is_in_list, depth + 1)
    elif isinstance(value, list) and depth < _DEEPEST:
        for item in value:
            yield from _walk(item, name, True, depth + 1)


def _typed(value: Any) -> Any:
    if not isinstance(value, str):
        return value.isoformat() if isinstance(value, date | time) else value
    if number := _NUMBER.fullmatch(value):
        return float(value) if number[1] else int(value)
    return _TRUTHS.get(value.lower(), _as_iso(value))


def _as_iso(text: str) -> str:
    """A date that can be read in one way only, in ISO form. Any other text, such as 03/04/2026, stays as it is."""
    if not _PLAIN_DATE.fullmatch(text):
        return text
    from dateutil import parser

    with suppress(ValueError, OverflowError):
        moment = parser.parse(text, yearfirst=True)
        return moment.isoformat() if ":" in text else moment.date().isoformat()
    return text
