"""docindex, through its public command line and Python API only."""

import json
import sys
from pathlib import Path
from typing import Any, Self

from benchmarks.engines.base import TOP, UpdatableEngine
from benchmarks.records import Record
from benchmarks.timing import run
from docindex import Document, Index

PROGRAM = str(Path(sys.executable).with_name("docindex"))
SOURCE = "corpus"


def as_document(record: Record) -> Document:
    return Document(id=record["id"], text=record["text"], fields={"source": record["source"]}, source=SOURCE)


class Docindex(UpdatableEngine):
    name = "docindex"
    is_peer = False

    @property
    def location(self) -> str:
        return str(self.place if self.on_postgres else self.folder / "docindex.db")

    def cli(self, *arguments: object) -> list[str]:
        return [PROGRAM, "--db", self.location, *map(str, arguments)]

    def json(self, *arguments: object) -> Any:
        return json.loads(run(self.cli(*arguments, "--json")))

    def load_command(self, corpus: Path) -> list[str]:
        return self.cli("add", corpus, "--source", SOURCE)

    def __enter__(self) -> Self:
        self.index = Index(self.location)
        return self

    def __exit__(self, *_: object) -> None:
        self.index.close()

    def count(self) -> int:
        return self.index.stats().documents

    def search(self, query: str) -> list[str]:
        return [hit.id for hit in self.index.query(query, n=TOP)]

    def snippets(self, query: str) -> list[str]:
        return [hit.snippet for hit in self.index.query(query, n=TOP, details=True)]

    def search_many(self, queries: list[str]) -> list[list[str]]:
        return [[hit.id for hit in hits] for hits in self.index.query_many(queries, n=TOP)]

    def add(self, record: Record) -> None:
        self.index.add([as_document(record)])


class DocindexOnPostgres(Docindex):
    on_postgres = True
