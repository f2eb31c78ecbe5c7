"""Whether the last word of a query that is being typed is only the start of a word."""

import re

import numpy as np

from docindex.arrays import Mask
from docindex.engine.snapshot import Snapshot
from docindex.engine.term_lists import query_marks, term_lists
from docindex.search.lexer import KEYWORDS
from docindex.search.query import Prefix
from docindex.search.spelling import LONGEST, SHORTEST, TIMES_COMMONER, correct, rare_limit
from docindex.search.vocabulary import expand_prefix, synonyms_of

TIMES_COMMONER_IF_COMMON = 50
"""How much commoner than a word that is not rare the words that start with it must be."""

_LAST_WORD = re.compile(rf"(?<![^\s(])(?:\+?title:|\+)?([^\W\d_]{{2,{LONGEST}}})\Z")
_TERMS_AT_ONCE = 50


def complete(snapshot: Snapshot, text: str, passing: Mask | None) -> str:
    """The text, with `*` after a last word that is far rarer than the words that start with it."""
    last = _LAST_WORD.search(text[-2 * LONGEST :])
    if not last or last[1] in KEYWORDS or sum(map(text.count, '"“”„')) % 2:
        return text
    return f"{text}*" if _is_start(snapshot, last[1], passing) else text


def _is_start(snapshot: Snapshot, word: str, passing: Mask | None) -> bool:
    analyzer, synonyms = snapshot.analyzer, synonyms_of(snapshot)
    terms = [term for one in analyzer.variants for term in one.all_terms(word)]
    if synonyms and any(term in synonyms.terms for term in terms):
        return False
    total, rare = snapshot.layout.count, rare_limit(snapshot, passing)
    whole = _count(snapshot, terms, passing, total)
    needed = max(1, whole * (TIMES_COMMONER if whole <= rare else TIMES_COMMONER_IF_COMMON))
    if needed > total or (whole > rare and len(word) < SHORTEST):
        return False
    longer = expand_prefix(snapshot, Prefix(analyzer.fold(word)), True)
    started = _count(snapshot, longer, passing, max(needed, rare + 1))
    # A stray word that happens to start so must not hide the correction of a slip.
    return started >= needed and not (started <= rare and correct(snapshot, {word: started}, passing))


def _count(snapshot: Snapshot, terms: list[str], passing: Mask | None, enough: int) -> int:
    """How many passing documents have any of the terms, in their text or their names. It may stop at `enough`."""
    having, count = np.zeros(snapshot.layout.slots, np.bool_), 0
    owners, marks = snapshot.passages().owners, ("", *query_marks(snapshot))
    for first in range(0, len(terms), _TERMS_AT_ONCE):
        marked = [mark + term for term in terms[first : first + _TERMS_AT_ONCE] for mark in marks]
        for postings in term_lists(snapshot, marked).values():
            having[owners.take(postings.passages)] = True
        if (count := int(np.count_nonzero(having if passing is None else having & passing))) >= enough:
            break
    return count
