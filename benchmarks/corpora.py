"""The benchmark corpus, and the collections made from it."""

import random
import re
import string
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from benchmarks.records import Record, read_records, write_records

WORD = re.compile(r"([A-Za-z]{4,})")
RARE_COUNT = 5
ALTERED_SHARE = 0.3
COPY_MARK = "~"


@dataclass(frozen=True)
class Corpus:
    """A JSONL file of `id`, `source` and `text`, and the folder for everything that is built from it."""

    path: Path
    folder: Path

    def __iter__(self) -> Iterator[Record]:
        return read_records(self.path)

    @cached_property
    def size(self) -> int:
        with self.path.open("rb") as lines:
            return sum(1 for _ in lines)

    def derive(self, name: str, make: Callable[[], Iterable[Record]]) -> "Corpus":
        folder = self.folder / name
        derived = Corpus(folder / "corpus.jsonl", folder)
        if not derived.path.exists():
            folder.mkdir(parents=True, exist_ok=True)
            write_records(derived.path, make())
        return derived

    def scaled(self, times: int) -> "Corpus":
        return self if times == 1 else self.derive(f"times-{times}", lambda: _repeated(list(self), times))

    def head(self, count: int) -> "Corpus":
        return self.derive(f"first-{count}", lambda: islice(self, count))

    def joined(self, count: int) -> "Corpus":
        """The same text as long documents, each made of `count` short ones."""
        return self.derive(f"joined-{count}", lambda: _joined(iter(self), count))

    def with_buckets(self) -> "Corpus":
        """Each document also has a field `bucket`, from 0 to 99, that is unrelated to its text."""
        return self.derive("buckets", lambda: (record | {"bucket": row % 100} for row, record in enumerate(self)))

    def changed(self, name: str, gone: set[str], new: list[Record]) -> "Corpus":
        return self.derive(name, lambda: chain((record for record in self if record["id"] not in gone), new))

    def as_files(self) -> Path:
        """A folder with a text file for each document, a hundred to a subfolder."""
        files, partial = self.folder / "files", self.folder / "files.partial"
        if not files.exists():
            for row, record in enumerate(self):
                (partial / str(row // 100)).mkdir(parents=True, exist_ok=True)
                (partial / str(row // 100) / f"{row}.txt").write_text(record["text"], "utf-8")
            partial.rename(files)
        return files

    def new_records(self) -> Iterator[Record]:
        """Documents like this corpus's under ids that it does not have."""
        return (record | {"id": f"new-{record['id']}"} for record in self)


def original_id(document_id: str) -> str:
    """The id of the document that this one of a scaled corpus was copied from."""
    return document_id.partition(COPY_MARK)[0]


def _repeated(records: list[Record], times: int) -> Iterator[Record]:
    """Each copy respells its own share of the rare words, so that the vocabulary grows as a real one does."""
    counts = Counter(word.lower() for record in records for word in WORD.findall(record["text"]))
    rare = [word for word, count in counts.items() if count <= RARE_COUNT]
    yield from records
    for copy in range(1, times):
        generator = random.Random(copy)
        altered = generator.sample(rare, round(ALTERED_SHARE * len(rare)))
        spellings = {word: "".join(generator.choices(string.ascii_lowercase, k=2)) + word for word in altered}
        for record in generator.sample(records, len(records)):
            yield record | {"id": f"{record['id']}{COPY_MARK}{copy}", "text": _respelled(record["text"], spellings)}


def _respelled(text: str, spellings: dict[str, str]) -> str:
    pieces = WORD.split(text)
    pieces[1::2] = [spellings.get(word.lower(), word) for word in pieces[1::2]]
    return "".join(pieces)


def _joined(records: Iterator[Record], count: int) -> Iterator[Record]:
    while group := list(islice(records, count)):
        yield group[0] | {"text": "\n\n".join(record["text"] for record in group)}
