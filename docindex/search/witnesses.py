"""Whether some document really has a spelling. The index keeps only stems, so a few documents have to be read."""

import re
from collections.abc import Iterator

import numpy as np

from docindex.arrays import Ints, Mask
from docindex.documents import full_text
from docindex.engine.snapshot import Snapshot
from docindex.engine.term_lists import by_document, query_marks, term_lists
from docindex.segments.columns import Column

_WORDS_EACH = 500
_FIRST = 4
_CHOICE = 16
"""The documents to read are chosen from so many times their number."""


def find_word(snapshot: Snapshot, stem: str, pattern: str, most: int, among: Mask | None = None) -> str | None:
    """A word with this stem whose folded spelling matches the pattern, as a document writes it.

    At most `most` of the documents that `among` marks are read, and fewer if they are long.
    """
    analyzer, matches = snapshot.analyzer, re.compile(pattern).finditer
    for text in _texts(snapshot, _witnesses(snapshot, stem, most, among)):
        folded = analyzer.fold(text)
        for word, (start, end) in {match[0]: match.span() for match in matches(folded)}.items():
            if any(one.stems([word]) == [stem] for one in analyzer.variants):
                return text[start:end].lower() if analyzer.fold(text[start:end]) == word else word
    return None


def _texts(snapshot: Snapshot, slots: Ints) -> Iterator[str]:
    for some in slots[:_FIRST], slots[_FIRST:]:
        for rows in snapshot.row_batches(some, text=True) if len(some) else ():
            yield from (f"{full_text(row.title, row.text)}\n{row.outline or ''}" for row in rows)


def _witnesses(snapshot: Snapshot, stem: str, most: int, among: Mask | None) -> Ints:
    """Documents that have the stem, densest first."""
    lists = term_lists(snapshot, [mark + stem for mark in ("", *query_marks(snapshot))])
    found = [by_document(snapshot, term, lists[term]) for term in sorted(lists)]
    slots, counts = map(np.concatenate, zip(*found, strict=True))
    chosen = slice(_CHOICE * most) if among is None else np.flatnonzero(among.take(slots))[: _CHOICE * most]
    lengths = snapshot.column(Column.LENGTHS_WITH_STOP_WORDS).take(slots[chosen]).astype(np.int64)
    order = (lengths / counts[chosen]).argsort(kind="stable")[:most]
    densest: Ints = slots[chosen][order[: lengths[order].cumsum().searchsorted(most * _WORDS_EACH) + 1]]
    return densest
