"""Five kinds of work to cut short. Each is a list of steps, and a step that has returned is acknowledged."""

import random
from dataclasses import dataclass, field
from pathlib import Path

from docindex import Index
from tests.embeddings.models import bag_of_words
from tests.stress.workload import Texts, documents, prose

RECORDS = 1000
FILES = 100


@dataclass
class Step:
    """A call of an `Index` method, and what it changes: a document's new text, or None if it is removed."""

    method: str
    arguments: dict = field(default_factory=dict)
    changes: dict[tuple[str, str], str | None] = field(default_factory=dict)

    def run(self, index: Index) -> None:
        getattr(index, self.method)(**self.arguments)


class Jobs:
    """Each method sets the scene for a job and returns its steps."""

    def __init__(self, index: Index, folder: Path, generator: random.Random) -> None:
        self.index, self.folder, self.generator = index, folder, generator
        folder.mkdir()
        self._write_files(FILES)
        index.add_paths([folder])
        self._adding(RECORDS // 2).run(index)

    def add(self) -> list[Step]:
        """Enough commits, large and small, to set off merges."""
        return [self._adding(self.generator.choice([1, 1, 10, 300])) for _ in range(10)]

    def sync(self) -> list[Step]:
        files = sorted(self.folder.iterdir())
        gone = self.generator.sample(files, len(files) // 5)
        for file in gone:
            file.unlink()
        changes = {(self.folder.name, file.name): None for file in gone} | self._write_files(FILES // 3)
        return [Step("sync", {}, changes)]

    def merge(self) -> list[Step]:
        for _ in range(3):
            self._adding(50).run(self.index)
        return [Step("optimize")]

    def fit(self) -> list[Step]:
        return [Step("cluster_fit", {"k": self.generator.randint(2, 9), "seed": self.generator.randrange(100)})]

    def embed(self) -> list[Step]:
        """Goes on from the vectors that there are, or switches to another model."""
        self._adding(300).run(self.index)
        return [Step("embed", {"embedder": (f"model {self.generator.randrange(2)}", bag_of_words)})]

    def _adding(self, count: int) -> Step:
        texts = {("records", str(id)): prose(self.generator) for id in self.generator.sample(range(RECORDS), count)}
        return Step("add", {"documents": documents(texts)}, texts)

    def _write_files(self, count: int) -> Texts:
        texts = {f"{number}.txt": prose(self.generator) for number in self.generator.sample(range(FILES), count)}
        for name, text in texts.items():
            (self.folder / name).write_text(text)
        return {(self.folder.name, name): text for name, text in texts.items()}
