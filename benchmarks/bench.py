"""What every row of the table works with: the corpus, a Postgres server and the engines' indexes."""

import os
import shutil
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from benchmarks.corpora import Corpus
from benchmarks.engines.base import Engine
from benchmarks.results import Bar, require
from benchmarks.timing import seconds_and_peak
from tests.servers import Postgres

E = TypeVar("E", bound=Engine)


@dataclass
class Bench:
    data: Path
    manuals: Path
    """A folder with PDFs that have bookmarks."""
    base: Corpus
    scale: int
    reuse: bool
    """Whether docindex's own indexes from an earlier run will do. Peers' always do."""
    cleanup: ExitStack
    _fresh: dict[tuple[type[Engine], Corpus], Engine] = field(default_factory=dict)

    @cached_property
    def corpus(self) -> Corpus:
        return self.base.scaled(self.scale)

    @property
    def linear_growth(self) -> Bar:
        return Bar(1.2 * self.scale, at_most=True)

    @cached_property
    def postgres(self) -> Postgres:
        settings = {"shared_buffers": "2GB", "maintenance_work_mem": "1GB", "max_wal_size": "8GB"}
        return self.cleanup.enter_context(Postgres(durable=True, **settings))

    def build(self, kind: type[Engine], corpus: Corpus) -> tuple[float, int]:
        """Index the corpus from nothing in a new process, and return its seconds and peak memory."""
        mark = _mark(kind, corpus)
        mark.unlink(missing_ok=True)
        engine = kind(self.postgres.create_database() if kind.on_postgres else _emptied(mark.with_suffix("")))
        cost = seconds_and_peak(engine.load_command(corpus.path))
        with engine:
            require(engine.count() == corpus.size, f"{kind.name} holds all {corpus.size} documents")
        if not kind.on_postgres:
            mark.touch()
        self._fresh[kind, corpus] = engine
        return cost

    def built(self, kind: type[E], corpus: Corpus | None = None) -> E:
        """An index of the corpus, to read only."""
        corpus = corpus or self.corpus
        if _mark(kind, corpus).exists() and (self.reuse or kind.is_peer):
            return kind(_mark(kind, corpus).with_suffix(""))
        if (kind, corpus) not in self._fresh:
            self.build(kind, corpus)
        return kind(self._fresh[kind, corpus].place)

    def copied(self, kind: type[E], corpus: Corpus | None = None) -> E:
        """An index of the corpus to change. It is on the disk already, so that a commit does not pay for the copy."""
        folder = shutil.copytree(self.built(kind, corpus).folder, self.scratch(), dirs_exist_ok=True)
        os.sync()
        return kind(folder)

    def scratch(self) -> Path:
        """An empty folder that lasts as long as the run."""
        return Path(self.cleanup.enter_context(tempfile.TemporaryDirectory(dir=self.base.folder)))


def _mark(kind: type[Engine], corpus: Corpus) -> Path:
    """A file that exists once the folder of the same name holds a whole index."""
    return corpus.folder / f"{kind.__name__.lower()}.built"


def _emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder
