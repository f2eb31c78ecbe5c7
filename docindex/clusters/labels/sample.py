"""A few documents of each cluster, read again so that they can be described in their own words."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from docindex.analysis.analyzer import BREAK, STOP_MARK
from docindex.arrays import Ints, Mask, starts_of
from docindex.clusters.labels.wording import readable_words, without_particles
from docindex.documents import full_text
from docindex.engine.snapshot import Snapshot
from docindex.similarity.sparse import Matrix

_MIN_CHARACTERS = 2_000


def choose_sample(shuffled: Ints, clusters: Ints, lengths: Ints, words: int = 250_000, at_least: int = 20) -> Ints:
    """The first of the shuffled documents in each cluster, with about `words` words in all."""
    grouped = shuffled[np.argsort(clusters[shuffled], kind="stable")]
    sizes = np.bincount(clusters[shuffled])
    firsts = np.repeat(starts_of(sizes)[:-1], sizes)
    spent = starts_of(lengths[grouped])
    chosen: Ints = grouped[
        (spent[:-1] - spent[firsts] < words / len(sizes)) | (np.arange(len(grouped)) - firsts < at_least)
    ]
    return chosen


@dataclass(frozen=True, slots=True)
class Sample:
    """Texts as one stream of words. A break follows each text."""

    texts: list[str]
    words: list[str]
    """The distinct words, as written but for letter case."""
    stream: Ints
    """For each position, its word's index in `words`."""
    documents: Ints
    """For each position, its text's index in `texts`."""
    stems: Ints
    """A number for each word, shared by its other forms."""
    is_stop: Mask
    """Whether each word is a stop word. A break is one."""

    @classmethod
    def read(cls, snapshot: Snapshot, slots: Ints, characters: int) -> Self:
        """The documents in these slots, with their titles. Long texts are cut, to about `characters` in all."""
        limit, analyzer = max(_MIN_CHARACTERS, characters // len(slots)), snapshot.analyzer
        rows = (row for batch in snapshot.row_batches(slots, text=True) for row in batch)
        texts = [full_text(row.title, row.text[:limit]) for row in rows]
        runs = [[*readable_words(text, analyzer), BREAK] for text in texts]
        numbers = {BREAK: 0}
        stream = np.array([numbers.setdefault(word, len(numbers)) for run in runs for word in run])
        words = without_particles(list(numbers))
        terms = [STOP_MARK, *analyzer.terms(words[1:])]
        stem_numbers: dict[str, int] = {}
        stems = np.array([stem_numbers.setdefault(term, len(stem_numbers)) for term in terms])
        documents = np.repeat(np.arange(len(runs)), list(map(len, runs)))
        return cls(texts, words, stream, documents, stems, np.array([term[0] == STOP_MARK for term in terms]))

    def count(self, positions: Ints, columns: Ints) -> Matrix:
        """How often each text has each column, given the column of each of these positions."""
        shape = len(self.texts), int(columns.max(initial=0)) + 1
        return sparse.csr_array((np.ones(len(positions), np.float32), (self.documents[positions], columns)), shape)
