"""Did you mean: the query with each word that no document has replaced by the nearest that some do."""

from collections.abc import Iterator
from typing import NamedTuple

from docindex.analysis.analyzer import BREAK, MAX_WORD_LENGTH, STOP_MARK, Analyzer
from docindex.analysis.scripts import is_unspaced
from docindex.arrays import Mask
from docindex.engine.caches import per_commit_bounded
from docindex.engine.snapshot import Snapshot
from docindex.engine.term_lists import by_document, query_marks, term_lists
from docindex.engine.words import words_for
from docindex.search.lexer import KEYWORDS
from docindex.store import terms

MAX_CORRECTIONS = 8
"""A query with more unknown words than this is not misspelt, but about something else."""

SHORTEST = 3
"""Nearly any shorter word is one slip from many others."""

SMALL_INDEX = 200_000
"""Up to this many positions, every word is a candidate. Beyond, those that start with one of the first two letters."""


class _Written(NamedTuple):
    start: int
    end: int
    word: str
    term: str


class _Words(NamedTuple):
    """Terms that start alike, and in the same order their words."""

    terms: list[str]
    words: list[str]


def suggest(snapshot: Snapshot, text: str, passing: Mask | None) -> str | None:
    """The text with its unknown words corrected and all else as it was typed, or None if nothing is corrected.

    Only the documents in the `passing` slots count, or all if that is None.
    """
    analyzer, text = snapshot.analyzer, text.replace(BREAK, " ")
    wanted = [term for term in analyzer.all_terms(text) if term[0] != STOP_MARK]
    absent = {term for term, count in _frequencies(snapshot, wanted, passing).items() if not count}
    if absent:
        in_names = _frequencies(snapshot, [mark + term for mark in query_marks(snapshot) for term in absent], passing)
        absent -= {term[1:] for term, count in in_names.items() if count}
    unknown = [written for written in _correctable(text, analyzer) if written.term in absent] if absent else []
    if len(analyzer.variants) > 1:
        forms = {one: [variant.terms([one.word])[0] for variant in analyzer.variants] for one in unknown}
        unknown = [one for one in unknown if not any(_frequencies(snapshot, forms[one], passing).values())]
    if not 0 < len(words := {written.word for written in unknown}) <= MAX_CORRECTIONS:
        return None
    better = _nearest(snapshot, words, passing)
    for start, end, word, _ in reversed(unknown):
        text = text[:start] + better.get(word, text[start:end]) + text[end:]
    return text if better else None


def _correctable(text: str, analyzer: Analyzer) -> Iterator[_Written]:
    """The words that could be misspelt: no operator, prefix, number or short word."""
    for start, end in analyzer.spans(text):
        start = end - len(text[start:end].lstrip('+-("“„'))  # The plain analyser's spans take in operators.
        end = start + len(text[start:end].rstrip('*)"”“'))
        words = analyzer.words(text[start:end])
        if len(words) != 1 or text[start:end] in KEYWORDS or text.startswith("*", end):
            continue
        if SHORTEST <= len(word := words[0]) <= MAX_WORD_LENGTH and not (word[0].isdigit() or is_unspaced(word)):
            yield _Written(start, end, word, analyzer.terms(words)[0])


def _nearest(snapshot: Snapshot, unknown: set[str], passing: Mask | None) -> dict[str, str]:
    """For each word, the one that is fewest slips away, then the commonest. A swap of neighbours is one slip."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extract

    starts = {word: _starts(snapshot, word) for word in unknown}
    known = {start: _words_starting(snapshot, start) for start in set().union(*starts.values())}
    near = [
        (slips, word, other, known[start].terms[at])
        for word in unknown
        for start in starts[word]
        for other, slips, at in extract(
            word, known[start].words, scorer=OSA.distance, score_cutoff=1 if len(word) < 6 else 2, limit=None
        )
        if len(other) >= SHORTEST
    ]
    counts = _frequencies(snapshot, [term for *_, term in near], passing)
    ranked = [(slips, -counts[term], other, word, term) for slips, word, other, term in near if counts[term]]
    best = {word: term for *_, word, term in sorted(ranked, reverse=True)}  # The best comes last, and stays.
    return dict(zip(best, words_for(snapshot, list(best.values()), passing), strict=True))


def _frequencies(snapshot: Snapshot, terms: list[str], passing: Mask | None) -> dict[str, int]:
    """How many passing documents have each term."""
    slots = {term: by_document(snapshot, term, own).slots for term, own in term_lists(snapshot, terms).items()}
    return {term: len(own) if passing is None else int(passing.take(own).sum()) for term, own in slots.items()}


def _starts(snapshot: Snapshot, word: str) -> set[str]:
    if sum(segment.size for segment in snapshot.layout.segments) <= SMALL_INDEX:
        return {""}
    return {STOP_MARK, *snapshot.analyzer.fold(word)[:2]}


@per_commit_bounded(size_of=lambda found: 130 * len(found.terms))
def _words_starting(snapshot: Snapshot, start: str) -> _Words:
    word_of = terms.words_starting(snapshot.session, [start])
    return _Words(list(word_of), list(word_of.values()))
