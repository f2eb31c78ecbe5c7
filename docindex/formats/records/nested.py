"""Values inside a record's objects and lists, named as filters name them: `fields.description`."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from docindex.formats.limits import MAX_NESTING
from docindex.formats.records.rows import Record


def nested_names(records: list[Record]) -> list[str]:
    """The dotted name of everything inside the records' objects, also where those are in lists."""
    names: dict[str, None] = {}
    for record in records:
        with suppress(RecursionError):  # Such a record fails when it is read.
            names |= {name: None for key, value in record.items() for name in _names_in(value, key, 0)}
    return list(names)


def lift(record: Record, name: str) -> None:
    """Move the value with this dotted name to the record's top level, under that name."""
    if name not in record and (value := _take(record, name)) is not None:
        record[name] = value


def _names_in(value: object, name: str, depth: int) -> Iterator[str]:
    if depth > MAX_NESTING:
        raise RecursionError
    if isinstance(value, list):
        for item in value:
            yield from _names_in(item, name, depth + 1)
    elif isinstance(value, Mapping):
        for key, inner in value.items():
            yield f"{name}.{key}"
            yield from _names_in(inner, f"{name}.{key}", depth + 1)


def _take(value: Any, name: str) -> Any:
    """From a list, it takes the value of each item. An object that it empties goes too."""
    if isinstance(value, list):
        return [found for item in value if (found := _take(item, name)) is not None] or None
    if not isinstance(value, dict):
        return None
    if name in value:
        return value.pop(name)
    for key, inner in value.items():
        if name.startswith(f"{key}.") and (found := _take(inner, name[len(key) + 1 :])) is not None:
            if not (any(inner) if isinstance(inner, list) else inner):
                del value[key]
            return found
    return None
