"""What the benchmarks ask of a search engine."""

import sys
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar, Self

from benchmarks.records import Record

TOP = 10


class Engine(ABC):
    """An index at a place: a folder of its own, or a Postgres URL. `with` opens it."""

    name: ClassVar[str]
    is_peer = True
    on_postgres = False

    def __init__(self, place: Path | str) -> None:
        self.place = place

    @property
    def folder(self) -> Path:
        return Path(self.place)

    def command(self, method: str, *arguments: object) -> list[str]:
        """A whole process that calls one of this engine's methods with strings and prints the result."""
        cls = type(self)
        call = f"{cls.__name__}(sys.argv[1]).{method}(*sys.argv[2:])"
        program = f"import sys; from {cls.__module__} import {cls.__name__}; print({call})"
        return [sys.executable, "-c", program, str(self.place), *map(str, arguments)]

    def load_command(self, corpus: Path) -> list[str]:
        """A whole process that indexes a JSONL file into the empty place, on every core that it can use."""
        return self.command("load", corpus)

    def bytes_on_disk(self) -> int:
        return sum(file.stat().st_size for file in self.folder.iterdir())

    @abstractmethod
    def __enter__(self) -> Self: ...

    def __exit__(self, *_: object) -> None:  # noqa: B027
        """Most engines hold nothing that must be closed."""

    @abstractmethod
    def count(self) -> int:
        """The number of documents."""

    @abstractmethod
    def search(self, query: str) -> list[str]:
        """The ids of the best `TOP` documents that have any of the words."""

    def search_many(self, queries: list[str]) -> list[list[str]]:
        """The same for a batch, on one thread."""
        return [self.search(query) for query in queries]


class UpdatableEngine(Engine):
    @abstractmethod
    def add(self, record: Record) -> None:
        """Add or replace one document, and commit it to the disk."""
