"""Which of a query's words look misspelt, and what was meant. A slip adds, drops or changes a letter, or swaps two.

Only the documents that pass a call's filters count. Words that are one slip away are found by making every slip and
stemming it, which finds all forms of a word although the index keeps only one.
"""

import re
from collections import defaultdict
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

from docindex.analysis.analyzer import STOP_MARK
from docindex.arrays import Mask
from docindex.engine.caches import per_commit, per_commit_bounded
from docindex.engine.snapshot import Snapshot
from docindex.engine.term_lists import by_document, query_marks, term_lists
from docindex.engine.words import words_for
from docindex.search.witnesses import find_word
from docindex.store import terms as stored_terms

MAX_CORRECTIONS = 8
"""A query with more unknown words than this is not misspelt, but about something else."""

SHORTEST = 3
"""Nearly any shorter word is one slip from many others."""

LONGEST = 40

SHORTEST_RARE = 5
"""A shorter word that some document has is taken as it is."""

SHORTEST_WITH_TWO_SLIPS = 6

RARE = 2
RARE_ONE_IN = 20_000
"""A word is rare if at most `RARE` documents have it, or in a large index at most one in so many."""

TIMES_COMMONER = 10
TIMES_COMMONER_IF_FIRST = 50
"""How much commoner than a rare word its correction must be. People seldom slip in the first letter."""

SMALL_INDEX = 200_000
"""Up to this many positions, all stored words are compared. Beyond, those that start with one of a word's first two."""

_LONG_STEM = 7
"""A slip does not give a stem of this length by chance."""

_ENDING = 3
"""So many of a word's last letters may differ between its forms."""

_WITNESSES = 32
_CANDIDATES = 4


class Correction(NamedTuple):
    word: str
    term: str


class _Words(NamedTuple):
    """Terms that start alike, and in the same order their words."""

    terms: list[str]
    words: list[str]


def rare_limit(snapshot: Snapshot, passing: Mask | None) -> int:
    """How many of the passing documents may have a rare word."""
    return max(RARE, (snapshot.layout.count if passing is None else int(np.count_nonzero(passing))) // RARE_ONE_IN)


def rare_terms(snapshot: Snapshot, terms: list[str], passing: Mask | None) -> dict[str, int]:
    """Those of the terms that few documents have or none, and how many. One that only names have is not misspelt."""
    limit = rare_limit(snapshot, passing)
    counts = _frequencies(snapshot, [term for term in terms if term[0] != STOP_MARK], passing)
    rare = {term: count for term, count in counts.items() if count <= limit}
    marked = [mark + term for mark in query_marks(snapshot) for term, count in rare.items() if not count]
    named = {term[1:] for term, count in _frequencies(snapshot, marked, passing).items() if count}
    return {term: count for term, count in rare.items() if term not in named}


def correct(snapshot: Snapshot, counts: dict[str, int], passing: Mask | None) -> dict[str, Correction]:
    """The correction of each of these words that has one, given how many documents have the word."""
    unknown = [word for word, count in counts.items() if not count]
    if len(unknown) > MAX_CORRECTIONS:
        return {}
    rare = [word for word, count in counts.items() if count and len(word) >= SHORTEST_RARE]
    found = {word: _correction(snapshot, word, counts[word], passing) for word in (unknown + rare)[:MAX_CORRECTIONS]}
    return {word: correction for word, correction in found.items() if correction}


def has_form(snapshot: Snapshot, word: str, term: str, passing: Mask | None) -> bool:
    """Whether a document has some form of the word. A slip may stem as a stranger does: "goverment" as "governess"."""
    start = snapshot.analyzer.fold(word)[:-_ENDING]
    pattern = rf"(?<![^\W_])(?:{re.escape(start)}[^\W_]*|{re.escape(term)}(?![^\W_]))"
    return len(start) <= len(term) or find_word(snapshot, term, pattern, _WITNESSES, passing) is not None


def _correction(snapshot: Snapshot, word: str, count: int, passing: Mask | None) -> Correction | None:
    """A slip that stems to a term may be no word: `safely` is not a slip for "samely". So a document must have it."""
    slips = _slips_by_term(snapshot, word)
    stored = stored_terms.words_of(snapshot.session, list(slips))
    first = snapshot.analyzer.fold(word)[:1]
    times = {term: TIMES_COMMONER if slips[term][0][:1] == first else TIMES_COMMONER_IF_FIRST for term in stored}
    for term in _commonest(snapshot, {term: times[term] * count for term in stored}, passing)[:_CANDIDATES]:
        is_stored = snapshot.analyzer.fold(stored[term]) in slips[term]
        if is_stored and passing is None and not snapshot.has_removals:
            return Correction(stored[term], term)
        pattern = rf"(?:{'|'.join(map(re.escape, slips[term]))})(?![^\W_])"
        written = find_word(snapshot, term, pattern, _WITNESSES, passing)
        if written or term[0] == STOP_MARK or (len(term) >= _LONG_STEM and not count):
            return Correction(written or words_for(snapshot, [term], passing)[0], term)
    if count:
        return None
    distances = _alike(snapshot, word)
    nearest = min(_commonest(snapshot, dict.fromkeys(distances, 1), passing), key=distances.__getitem__, default=None)
    return Correction(words_for(snapshot, [nearest], passing)[0], nearest) if nearest else None


def _commonest(snapshot: Snapshot, least: dict[str, int], passing: Mask | None) -> list[str]:
    """The terms that some documents have, and at least so many as `least` says for each, commonest first."""
    counts = _frequencies(snapshot, list(least), passing)
    enough = [term for term, count in counts.items() if count >= max(1, least[term])]
    return sorted(enough, key=lambda term: (-counts[term], term))


def _slips_by_term(snapshot: Snapshot, word: str) -> dict[str, list[str]]:
    """The spellings that are one slip from the word, by their terms."""
    word = snapshot.analyzer.fold(word)
    letters = ascii_lowercase if word.isascii() else set(word + _letters_beside(snapshot, word[0]))
    cuts = [(word[:at], word[at:], word[at + 1 :]) for at in range(len(word) + 1)]
    slips = {head + letter + end for head, *ends in cuts for end in ends for letter in letters}
    slips.update([head + rest[:1] + tail[:1] + rest[1:] for head, tail, rest in cuts])
    slips.update([head + rest for head, _, rest in cuts if len(word) > SHORTEST])
    by_term, spellings = defaultdict[str, list[str]](list), sorted(slips)
    for analyzer in snapshot.analyzer.variants:
        for slip, term in zip(spellings, analyzer.terms(spellings), strict=True):
            by_term[term].append(slip)
    return by_term


@per_commit_bounded(size_of=len)
def _letters_beside(snapshot: Snapshot, letter: str) -> str:
    """The alphabet of a letter beyond ASCII: the letters of the words that start with it."""
    return "".join(sorted(filter(str.isalpha, set("".join(_words_starting(snapshot, letter).terms)))))[:100]


def _alike(snapshot: Snapshot, word: str) -> dict[str, int]:
    """The terms whose stored words are one slip away, or two if the word is long, each with the number of slips."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extract

    starts = {""} if _is_small(snapshot) else {STOP_MARK, *snapshot.analyzer.fold(word)[:2]}
    most = 1 if len(word) < SHORTEST_WITH_TWO_SLIPS else 2
    return {
        known.terms[at]: slips
        for known in (_words_starting(snapshot, start) for start in starts)
        for other, slips, at in extract(word, known.words, scorer=OSA.distance, score_cutoff=most, limit=None)
        if len(other) >= SHORTEST
    }


def _frequencies(snapshot: Snapshot, terms: list[str], passing: Mask | None) -> dict[str, int]:
    """How many passing documents have each term."""
    slots = {term: by_document(snapshot, term, own).slots for term, own in term_lists(snapshot, terms).items()}
    return {term: len(own) if passing is None else int(passing.take(own).sum()) for term, own in slots.items()}


@per_commit
def _is_small(snapshot: Snapshot) -> bool:
    return sum(segment.size for segment in snapshot.layout.segments) <= SMALL_INDEX


@per_commit_bounded(size_of=lambda found: 130 * len(found.terms))
def _words_starting(snapshot: Snapshot, start: str) -> _Words:
    word_of = stored_terms.words_starting(snapshot.session, [start])
    return _Words(list(word_of), list(word_of.values()))
