"""Counts and values as people read them, in the terminal, on pages and in plots."""

import msgspec


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def as_shown(value: object) -> str:
    """Text as it is, and any other value as JSON has it."""
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
