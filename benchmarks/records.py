"""Collections as JSONL files, read and written as fast as Python can, so that no peer is slowed by its input."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

Record = dict[str, Any]


def read_records(path: Path) -> Iterator[Record]:
    with path.open("rb") as lines:
        yield from map(msgspec.json.Decoder().decode, lines)


def write_records(path: Path, records: Iterable[Record]) -> None:
    """The file appears whole or not at all, so one that exists can be reused."""
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        file.writelines(msgspec.json.encode(record) + b"\n" for record in records)
    partial.rename(path)
