"""Making any Python value fit to store: both databases refuse lone surrogates, and Postgres refuses NUL."""

import math
import re
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

from docindex.documents import Fields
from docindex.errors import InputError
from docindex.formats.limits import MAX_ID_BYTES, MAX_NESTING

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_LONGEST_KEY = 64
_MOST_DIGITS = 400


def clean_text(text: str) -> str:
    """The text with U+FFFD for each character that cannot be stored."""
    try:
        if not text.isascii():
            text.encode()  # The quickest way to find a surrogate.
    except UnicodeError:
        return _UNSTORABLE.sub("\ufffd", text)
    return text.replace("\x00", "\ufffd")


def escape(name: str) -> str:
    """Like `clean_text`, but with each character's code after the U+FFFD, so that distinct names stay distinct."""
    return name if name.isprintable() else _UNSTORABLE.sub(lambda match: f"\ufffd{ord(match[0]):04x}", name)


def unescape(path: str) -> str:
    """Undoes `escape` for a file name that is not UTF-8."""
    return re.sub("\ufffd(dc[0-9a-f]{2})", lambda match: chr(int(match[1], 16)), path)


def clean_id(value: object) -> str:
    if not isinstance(value, str):
        value = _spell_id(json_value(value))
    if not value:
        raise InputError("it has no id")
    escaped = escape(value)
    if len(escaped.encode()) > MAX_ID_BYTES:
        raise InputError(f"its id is longer than {MAX_ID_BYTES:,} bytes")
    return escaped


def _spell_id(value: Any) -> str:
    if isinstance(value, dict) and len(value) == 1:  # As MongoDB exports ids: {"$oid": "…"}.
        return _spell_id(*value.values())
    if isinstance(value, list | dict):
        raise InputError("its id is neither a string nor a number")
    # Spreadsheets and frames with a gap hold whole numbers as floats.
    if isinstance(value, float) and value.is_integer():
        if abs(value) > 2**53:
            raise InputError(f"its id {value} was rounded when it was saved; save ids as text")
        return str(int(value))
    return "" if value is None else str(value)


def as_text(value: Any) -> str:
    """The searchable text of a JSON value: a line for each string or number in it."""
    if isinstance(value, dict):
        if value.get("type") == "doc" and isinstance(value.get("content"), list):
            return _rich_text(value).strip()
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(filter(None, map(as_text, value)))
    return "" if value is None else str(value)


def _rich_text(node: Any) -> str:
    """The text of a node as Jira and ProseMirror store it. Marks such as bold cut a word into several nodes."""
    if not isinstance(node, dict):
        return ""
    if isinstance(node.get("content"), list):
        return "".join(map(_rich_text, node["content"])).rstrip("\n") + "\n"
    holder = node["attrs"] if "text" not in node and isinstance(node.get("attrs"), dict) else node  # As a mention.
    return as_text(holder.get("text") or holder.get("url") or "\n")


def clean_fields(fields: Mapping[Any, object], depth: int = 0) -> Fields:
    """The fields as JSON values, without those that are missing."""
    return {
        clean_text(str(name)): value
        for name, raw in fields.items()
        if (value := clean_text(raw) if type(raw) is str else json_value(raw, depth)) is not None
    }


def json_value(value: Any, depth: int = 0) -> Any:
    """The value as JSON has it, or None if it is missing: None, NaN, infinity, or pandas' NA and NaT."""
    if value is None or type(value) is int:
        return value
    if isinstance(value, Enum):
        return json_value(value.value, depth)
    if isinstance(value, str):
        return clean_text(str(value))
    if isinstance(value, int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if depth >= MAX_NESTING:
        raise InputError(f"it is nested more than {MAX_NESTING} levels deep")
    if isinstance(value, Mapping):
        return clean_fields(value, depth + 1)
    if isinstance(value, list | tuple | set | frozenset):
        items = sorted(value, key=str) if isinstance(value, set | frozenset) else value
        return [json_value(item, depth + 1) for item in items]
    return json_value(_plain(value), depth + 1)


def _plain(value: Any) -> object:
    """What stands for a value of a type that JSON lacks."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, date | time):
        return iso_format(value)
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, Decimal):
        return _from_decimal(value) if value.is_finite() else None
    if isinstance(value, bytes | bytearray | memoryview):
        return _from_bytes(bytes(value))
    if isinstance(value, UUID | PurePath) or type(value).__name__ in ("Period", "Interval"):
        return str(value)
    if hasattr(value, "dtype"):  # From numpy, which turns dates finer than a microsecond into integers.
        return (value.astype("datetime64[us]") if getattr(value.dtype, "kind", "") == "M" else value).tolist()
    raise InputError(f"it holds a {type(value).__name__}, which JSON cannot express")


def _from_decimal(number: Decimal) -> int | float:
    is_whole = number.adjusted() < _MOST_DIGITS and number == number.to_integral_value()
    return int(number) if is_whole else float(number)


def _from_bytes(data: bytes) -> str | None:
    """Text is decoded, a binary key or hash is spelt in hexadecimal, and a picture or the like is missing."""
    text, is_binary = data.decode(errors="replace"), _CONTROL_BYTE.search(data)
    if len(data) <= _LONGEST_KEY and (is_binary or "\ufffd" in text):
        return data.hex()
    return None if is_binary else text


def iso_format(moment: date | time) -> str:
    """Local midnight is written as a date, because that is how spreadsheets and frames hold dates."""
    if isinstance(moment, datetime) and moment.tzinfo is None and moment.time() == time():
        return moment.date().isoformat()
    return moment.isoformat()
