"""A few documents of each cluster, read again so that they can be described in their own words."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from docindex.analysis.analyzer import BREAK, STOP_MARK, Analyzer
from docindex.arrays import Ints, Mask, starts_of
from docindex.clusters.algorithm.rows import Matrix
from docindex.clusters.wording import readable_words, without_particles


def choose(shuffled: Ints, labels: Ints, lengths: Ints, words: int = 250_000, at_least: int = 20) -> Ints:
    """The first documents of each cluster, about so many words in all."""
    grouped = shuffled[np.argsort(labels[shuffled], kind="stable")]
    sizes = np.bincount(labels[shuffled])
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
    """Distinct, as written but for letter case."""
    stream: Ints
    documents: Ints
    """The text of each place in the stream."""
    stems: Ints
    """A number for each word, shared by its other forms."""
    is_stop: Mask
    """For each word. A break is a stop word."""

    @classmethod
    def read(cls, texts: list[str], analyzer: Analyzer) -> Self:
        runs = [[*readable_words(text, analyzer), BREAK] for text in texts]
        numbers = {BREAK: 0}
        stream = np.array([numbers.setdefault(word, len(numbers)) for run in runs for word in run])
        words = without_particles(list(numbers))
        terms = [STOP_MARK, *analyzer.terms(words[1:])]
        stem_numbers: dict[str, int] = {}
        stems = np.array([stem_numbers.setdefault(term, len(stem_numbers)) for term in terms])
        documents = np.repeat(np.arange(len(runs)), list(map(len, runs)))
        return cls(texts, words, stream, documents, stems, np.array([term[0] == STOP_MARK for term in terms]))

    def count(self, places: Ints, columns: Ints) -> Matrix:
        """How often each text has each column, given the column of each of these places."""
        shape = len(self.texts), int(columns.max(initial=0)) + 1
        return sparse.csr_array((np.ones(len(places), np.float32), (self.documents[places], columns)), shape)
