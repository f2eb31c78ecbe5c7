"""Posting lists in memory."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Self

import numpy as np

from docindex.arrays import NO_INTS, Ints, Mask, lengths_of, ranges, starts_of


@dataclass(slots=True)
class Postings:
    """The posting lists of a sorted run of terms, laid end to end. No list is empty."""

    terms: list[str]
    starts: Ints
    """Term `t` owns the postings from `starts[t]` up to `starts[t + 1]`."""
    documents: Ints
    """For each posting, what has the term, ascending within a term: a passage as stored, or else a whole document."""
    frequencies: Ints
    position_gaps: Ints | None
    """For each posting in turn, `frequency` gaps between the term's positions. None if positions were not read."""

    @classmethod
    def empty(cls) -> Self:
        return cls([], starts_of([]), NO_INTS, NO_INTS, NO_INTS)

    @property
    def document_frequencies(self) -> Ints:
        return lengths_of(self.starts)

    def with_terms(self, terms: list[str]) -> Self:
        return replace(self, terms=terms)

    def without_positions(self) -> Self:
        return replace(self, position_gaps=None)

    def between(self, after: str, through: str) -> Self:
        """The lists of the terms with `after < term <= through`."""
        first, last = bisect_right(self.terms, after), bisect_right(self.terms, through)
        start, end = self.starts[first], self.starts[last]
        frequencies, gaps = self.frequencies[start:end], self.position_gaps
        if gaps is not None:
            gaps = gaps[self.frequencies[:start].sum() :][: frequencies.sum()]
        starts = self.starts[first : last + 1] - start
        return type(self)(self.terms[first:last], starts, self.documents[start:end], frequencies, gaps)

    def where(self, keep: Mask) -> Self:
        """Only the marked postings, and the terms that still have any."""
        starts = starts_of(keep)[self.starts]
        used = np.flatnonzero(lengths_of(starts))
        gaps = None if self.position_gaps is None else self.position_gaps[np.repeat(keep, self.frequencies)]
        terms = [self.terms[term] for term in used.tolist()]
        return type(self)(
            terms, np.append(starts[used], starts[-1]), self.documents[keep], self.frequencies[keep], gaps
        )


def concatenate(parts: Sequence[Postings]) -> Postings:
    """Lay the lists of the parts end to end."""
    gaps = [part.position_gaps for part in parts if part.position_gaps is not None]
    return Postings(
        list(chain.from_iterable(part.terms for part in parts)),
        starts_of(np.concatenate([part.document_frequencies for part in parts])),
        np.concatenate([part.documents for part in parts]),
        np.concatenate([part.frequencies for part in parts]),
        np.concatenate(gaps) if len(gaps) == len(parts) else None,
    )


def merge(parts: Sequence[Postings]) -> Postings:
    """One list for each term. Each part's documents must come before those of the next."""
    if len(parts) <= 1:
        return parts[0] if parts else Postings.empty()
    lists = concatenate(parts)
    order = sorted(range(len(lists.terms)), key=lists.terms.__getitem__)  # Stable, so documents stay in order.
    terms = np.array(lists.terms, object)[order]
    is_first = np.ones(len(terms) + 1, np.bool_)
    is_first[1:-1] = terms[1:] != terms[:-1]
    moved = np.array(order, np.intp)
    lengths = lists.document_frequencies[moved]
    postings = ranges(lists.starts[moved], lengths)
    gaps = lists.position_gaps
    if gaps is not None:
        position_starts = starts_of(lists.frequencies)[lists.starts]
        gaps = gaps[ranges(position_starts[moved], lengths_of(position_starts)[moved])]
    starts = starts_of(lengths)[is_first]
    return Postings(terms[is_first[:-1]].tolist(), starts, lists.documents[postings], lists.frequencies[postings], gaps)
