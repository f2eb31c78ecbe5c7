"""The terms that live documents have. Stop words are not counted among them."""

import numpy as np

from docindex.analysis.analyzer import BREAK
from docindex.arrays import NO_INTS, Ints
from docindex.engine.matrix import content_postings
from docindex.engine.snapshot import Snapshot
from docindex.engine.term_lists import term_lists
from docindex.search.prefixes import expand_prefix
from docindex.search.query import Prefix
from docindex.store import terms


def document_frequencies(snapshot: Snapshot, prefix: str = "") -> tuple[list[str], Ints]:
    """The terms in order, or those that `prefix*` stands for, and how many documents have each."""
    if prefix:
        analyzer = snapshot.view.analysis.analyzer
        words = analyzer.words(prefix.replace(BREAK, " "))
        lists = term_lists(snapshot, expand_prefix(snapshot, Prefix(analyzer.fold(words[0]))) if words else ())
        stems = sorted(term for term, postings in lists.items() if len(postings.slots))
        return stems, np.array([len(lists[term].slots) for term in stems], np.int64)
    stems, frequencies = [], [NO_INTS]
    for postings in content_postings(snapshot, snapshot.live()):
        stems += postings.terms
        frequencies.append(postings.document_frequencies)
    return stems, np.concatenate(frequencies)


def count_terms(snapshot: Snapshot) -> int:
    """The `terms` table keeps the terms of the dead until a merge, so it has the answer only when there are none."""
    if snapshot.layout.count == snapshot.layout.slots:
        return terms.count_content_terms(snapshot.session)
    return len(document_frequencies(snapshot)[0])
