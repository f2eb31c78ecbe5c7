"""Counts and values as people read them, in the terminal, on pages and in plots."""

import msgspec


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def as_shown(value: object) -> str:
    """Text as it is, and any other value as JSON has it."""
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def some_of(names: list[str], most: int = 50) -> str:
    """The first of the names, for an error that lists what there is to choose from."""
    return ", ".join(names[:most]) + (", …" if len(names) > most else "") or "none"
