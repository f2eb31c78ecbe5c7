"""Passages in a segment: those of a batch that is to be inverted, and which document each stored one belongs to."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from docindex.analysis import passages as cutting
from docindex.analysis.analyzer import Analyzer
from docindex.arrays import Ints, Mask, from_gaps, ranges, run_starts, starts_of, to_gaps
from docindex.documents import Batch, full_text
from docindex.segments.postings import Postings


class Texts(NamedTuple):
    """Texts to invert. A passage may have several, and no phrase runs from one into the next."""

    texts: list[str]
    passages: Ints
    """The passage that each belongs to, ascending."""
    languages: Ints
    """Which of the analyser's variants each is for: that of its document."""


class CutBatch(NamedTuple):
    counts: Ints
    """How many passages each document has."""
    starts: Ints
    """Each passage's offset in its document's text."""
    is_navigation: Mask
    bodies: Texts
    """Each passage's own text. A document's first passage begins with the title."""
    contexts: Texts


def cut_batch(batch: Batch, analyzer: Analyzer) -> CutBatch:
    """Most documents are one passage with no context, and cost no step of their own here."""
    lengths = np.fromiter(map(len, batch.texts), np.int64, len(batch))
    may_be_cut = set(np.flatnonzero(lengths > cutting.SHORT / cutting.DENSITY).tolist())
    for column in batch.titles, batch.outlines:
        may_be_cut.update(row for row, value in enumerate(column if any(column) else ()) if value)
    counts, cuts = np.ones(len(batch), np.int64), {}
    bodies: list[str] = []
    contexts: list[str] = []
    context_passages: list[int] = []
    titled: list[int] = []
    done = 0
    for row in sorted(may_be_cut):
        title, text, outline = batch.titles[row], batch.texts[row], batch.outlines[row]
        bodies += batch.texts[done:row]
        first, starts, done = len(bodies) - len(titled), cutting.cut(text, outline), row + 1
        if title:
            bodies.append(title)
            titled.append(first)
        bodies += analyzer.split(text, starts)
        if title or outline:
            for passage, names in enumerate(cutting.contexts(title, text, outline, starts), first):
                contexts += names
                context_passages += [passage] * len(names)
        if len(starts) > 1 or outline:
            counts[row], cuts[first] = len(starts), (starts, cutting.is_navigation(text, outline, starts))
    bodies += batch.texts[done:]
    count = len(bodies) - len(titled)
    all_starts, is_navigation = np.zeros(count, np.int64), np.zeros(count, np.bool_)
    for first, (starts, verdicts) in cuts.items():
        all_starts[first : first + len(starts)], is_navigation[first : first + len(starts)] = starts, verdicts
    body_passages = np.sort(np.append(np.arange(count), np.array(titled, np.int64)), kind="stable")
    languages, named = _languages(batch, analyzer).repeat(counts), np.array(context_passages, np.int64)
    body_texts = Texts(bodies, body_passages, languages[body_passages])
    return CutBatch(counts, all_starts, is_navigation, body_texts, Texts(contexts, named, languages[named]))


def _languages(batch: Batch, analyzer: Analyzer) -> Ints:
    if len(analyzer.variants) == 1:
        return np.zeros(len(batch), np.int8)
    return np.fromiter(map(analyzer.language_of, map(full_text, batch.titles, batch.texts)), np.int8, len(batch))


@dataclass(frozen=True)
class PassageMap:
    """Passages are numbered from 0 in the order of their documents. Each document has at least one."""

    counts: Ints
    """For each document."""

    @classmethod
    def with_known(cls, counts: Ints, firsts: Ints, owners: Ints) -> "PassageMap":
        passages = cls(counts)
        vars(passages).update(firsts=firsts, owners=owners, total=len(owners))
        return passages

    @cached_property
    def firsts(self) -> Ints:
        """Each document's first passage, and at last the number of passages."""
        return starts_of(self.counts)

    @cached_property
    def total(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def owners(self) -> Ints:
        """Each passage's document."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def any_cut(self) -> bool:
        """If not, a passage has the number of its document."""
        return self.total > len(self.counts)

    def of(self, documents: Ints) -> Ints:
        """All the passages of these documents."""
        if not (self.any_cut and len(documents)):
            return documents
        firsts = self.firsts.take(documents)
        return ranges(firsts, self.firsts[1:].take(documents) - firsts)

    def documents_of(self, passages: Ints) -> Ints:
        return self.owners.take(passages) if self.any_cut else passages

    def firsts_of(self, documents: list[int]) -> list[int]:
        firsts: list[int] = self.firsts[documents].tolist() if self.any_cut else documents
        return firsts

    def spread(self, values: Mask) -> Mask:
        """Each document's value for each of its passages."""
        return values.take(self.owners) if self.any_cut else values

    def by_document(self, postings: Postings, first_positions: Ints | None = None) -> Postings:
        """The postings of whole documents, given those of passages. Positions need each passage's first position."""
        if not self.any_cut:
            return postings
        documents = self.owners.take(postings.documents)
        is_first = run_starts(documents)
        is_first[postings.starts[:-1]] = True
        later = np.flatnonzero(~is_first)
        frequencies = postings.frequencies[is_first].astype(np.int32)
        np.add.at(frequencies, later - np.arange(1, len(later) + 1), postings.frequencies[later].astype(np.int32))
        gaps = None
        if postings.position_gaps is not None and first_positions is not None:
            bases = first_positions.take(postings.documents).astype(np.int64)
            positions = from_gaps(postings.position_gaps, starts_of(postings.frequencies), bases)
            gaps = to_gaps(positions, starts_of(frequencies))
        starts = postings.starts - later.searchsorted(postings.starts)
        return Postings(postings.terms, starts, documents[is_first], frequencies, gaps)
