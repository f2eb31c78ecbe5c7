"""The terms that live documents have, stop words aside, and those that `prefix*` or a synonym stands for."""

import re
import sys
from string import ascii_lowercase
from typing import TYPE_CHECKING, Literal

import numpy as np

from docindex.analysis.analyzer import BREAK, STOP_MARK
from docindex.analysis.english import ENDINGS
from docindex.analysis.identifiers import is_name
from docindex.arrays import NO_INTS, Ints
from docindex.engine.caches import per_commit, per_commit_bounded
from docindex.engine.snapshot import Snapshot
from docindex.engine.term_lists import by_document, query_marks, term_lists
from docindex.engine.words import words_for
from docindex.fields import ALIAS_MARK, LAST_TERM
from docindex.results import Term
from docindex.search.query import Prefix
from docindex.search.witnesses import find_word
from docindex.store import synonyms, terms

if TYPE_CHECKING:
    from docindex.search.synonyms import Synonyms

MAX_WITNESSES = 1_000
"""So many documents with a stem are searched for a word that starts with a prefix."""

_SHORTEST_FOR_ALIASES = 3
"""A shorter prefix would stand for very many aliases that are no word of any text."""

_TAILS = sorted({"", *ascii_lowercase, *(ending[start:] for ending in ENDINGS for start in range(len(ending)))})


def commonest_terms(snapshot: Snapshot, n: int | None, prefix: str) -> list[Term]:
    stems, frequencies = _document_frequencies(snapshot, prefix)
    order = np.argsort(-frequencies, kind="stable")[:n]
    chosen = [stems[at] for at in order.tolist()]
    return list(map(Term, words_for(snapshot, chosen), chosen, frequencies[order].tolist()))


def _document_frequencies(snapshot: Snapshot, prefix: str = "") -> tuple[list[str], Ints]:
    """The terms in order, or those that `prefix*` stands for, and how many documents have each."""
    if prefix:
        analyzer = snapshot.analyzer
        words = analyzer.words(prefix.replace(BREAK, " "))
        counts = _frequencies_from(snapshot, analyzer.fold(words[0])) if words else {}
        return list(counts), np.array(list(counts.values()), np.int64)
    stems, frequencies = [], [NO_INTS]
    for postings in snapshot.content_postings(snapshot.live()):
        stems += postings.terms
        frequencies.append(postings.document_frequencies)
    return stems, np.concatenate(frequencies)


def _frequencies_from(snapshot: Snapshot, letters: str) -> dict[str, int]:
    stems, counts = expand_prefix(snapshot, Prefix(letters), False), dict[str, int]()
    for postings in snapshot.scan(letters, letters + LAST_TERM):
        counts.update(zip(postings.terms, postings.document_frequencies.tolist(), strict=True))
    for term, own in term_lists(snapshot, [stem for stem in stems if stem not in counts]).items():
        counts[term] = len(by_document(snapshot, term, own).slots)
    return {stem: counts[stem] for stem in stems if counts[stem]}


@per_commit
def count_terms(snapshot: Snapshot) -> int:
    """The `terms` table keeps the terms of the dead until a merge, so it has the answer only when there are none."""
    if snapshot.layout.count == snapshot.layout.slots:
        return terms.count_content_terms(snapshot.session)
    return len(_document_frequencies(snapshot)[0])


@per_commit_bounded(size_of=lambda stems: sum(map(sys.getsizeof, stems)))
def expand_prefix(snapshot: Snapshot, prefix: Prefix, with_context: bool) -> list[str]:
    """The stems that start with the letters, and those that the stemmer has cut or changed within them.

    `runni*` must find `running`, whose stem is `run`. Finishing the word with likely endings and stemming it finds
    such stems, and unlike the words in the `terms` table, it does not depend on which document came first. But
    `kindel*` must not find `kind` by way of "kindely", so some document has to have such a word.
    """
    analyzer = snapshot.analyzer
    # A word that starts with the stop mark is escaped in its stem.
    letters = analyzer.stems([prefix.letters])[0] if prefix.letters.startswith(STOP_MARK) else prefix.letters
    finished = [stem for one in analyzer.variants for stem in one.stems([prefix.letters + tail for tail in _TAILS])]
    whole = {one.stems([prefix.letters])[0] for one in analyzer.variants}
    cut = sorted({stem for stem in finished if stem not in whole and not stem.startswith(letters)})
    starting = list(terms.words_starting(snapshot.session, [letters]))
    for mark in query_marks(snapshot) if with_context else "":  # What is only under a mark is in no row of `terms`.
        if mark != ALIAS_MARK or len(letters) >= _SHORTEST_FOR_ALIASES:
            marked = (
                term[1:] for own in snapshot.scan(mark + letters, mark + letters + LAST_TERM) for term in own.terms
            )
            starting += [term for term in marked if mark != ALIAS_MARK or not is_name(term)]
    term_lists(snapshot, cut)  # One statement reads them all.
    pattern = rf"{re.escape(prefix.letters)}[^\W_]*"
    written = [stem for stem in cut if find_word(snapshot, stem, pattern, MAX_WITNESSES)]
    return sorted({letters, *whole, *starting, *written})


@per_commit
def synonyms_of(snapshot: Snapshot) -> "Synonyms | Literal[False]":
    """False if the index has none, since None is not cached."""
    if not (snapshot.view.state.may_have_synonyms and (rules := synonyms.read_rules(snapshot.session))):
        return False
    from docindex.search.synonyms import Synonyms

    return Synonyms(rules, snapshot.analyzer)
