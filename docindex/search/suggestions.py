"""What is done about misspelt words: "did you mean", and `--fuzzy`, which searches their corrections too."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from docindex.analysis.analyzer import BREAK, STOP_MARK, Analyzer
from docindex.analysis.scripts import is_unspaced
from docindex.arrays import Mask
from docindex.engine.snapshot import Snapshot
from docindex.search.lexer import KEYWORDS, TITLE
from docindex.search.query import All, AnyOf, Condition, InTitle, Phrase, Prefix, Query
from docindex.search.scoring import WordScorer
from docindex.search.spelling import LONGEST, SHORTEST, correct, has_form, rare_terms
from docindex.search.syntax import loose_words
from docindex.search.vocabulary import synonyms_of

_BELOW = 0.99
_HAS_DIGIT = re.compile(r"\d").search


class _Written(NamedTuple):
    start: int
    end: int
    word: str


class Corrected(NamedTuple):
    """A query that also searches corrections."""

    query: Query
    words: dict[str, str]
    """The correction of each word."""
    rivals: dict[str, str]
    """For each term that must add less to a score than another, that other."""

    def favour_exact(self, scorer: WordScorer) -> None:
        """Let no correction add as much to any score as the typed word adds to the least, if a document has that.

        A word that merely stems like the typed one ranks below the correction in the same way.
        """
        weights, impacts = scorer.weights, {term: own.weights for term, _, own in scorer.lists}
        for lesser, greater in self.rivals.items():
            if lesser in weights and greater in weights:
                least = weights[greater] * float(impacts[greater].min())
                weights[lesser] = min(weights[lesser], _BELOW * least / float(impacts[lesser].max()))
        if self.rivals:
            scorer.reweigh(weights)


def suggest(snapshot: Snapshot, text: str, passing: Mask | None) -> str | None:
    """The text with its misspelt words corrected and all else as it was typed, or None if nothing is corrected.

    Only the documents in the `passing` slots count, or all if that is None.
    """
    text = text.replace(BREAK, " ")
    analyzer = snapshot.analyzer
    rare = _doubtful(snapshot, [term for one in analyzer.variants for term in one.all_terms(text)], passing)
    written = list(_correctable(text, analyzer)) if rare else []
    counts = _counts(analyzer, [one.word for one in written], rare)
    better = correct(snapshot, {word: n for word, n in counts.items() if not (n and _HAS_DIGIT(word))}, passing)
    for start, end, word in reversed(written):
        text = text[:start] + (better[word].word if word in better else text[start:end]) + text[end:]
    return text if better else None


def with_corrections(
    snapshot: Snapshot,
    text: str,
    query: Query,
    plain: bool,
    passing: Mask | None,
    is_right: Callable[[str], bool] | None = None,
) -> Corrected:
    """The query of this text, in which a misspelt word is met by its correction too, unless it `is_right`."""
    if not (rare := _doubtful(snapshot, query.terms, passing)):
        return Corrected(query, {}, {})
    analyzer = snapshot.analyzer
    words = [one.word for one in _correctable(loose_words(text, analyzer, plain), analyzer) if not _HAS_DIGIT(one.word)]
    words = [word for word in words if not is_right(word)] if is_right else words
    better = correct(snapshot, _counts(analyzer, words, rare), passing)
    meant: dict[str, str] = {}
    rivals: dict[str, str] = {}
    for word, correction in better.items():
        forms = dict(zip(_forms(analyzer, word), _forms(analyzer, correction.word), strict=True))
        meant |= forms
        for typed, right in forms.items():
            if rare[typed] and right not in query.terms:
                rivals |= {right: typed} if has_form(snapshot, word, typed, passing) else {typed: right}
    added = [new for term in query.terms if (new := meant.get(term)) and new not in query.terms and new[0] != STOP_MARK]
    return Corrected(
        replace(query, terms=query.terms + added, condition=query.condition and _widened(query.condition, meant)),
        {word: correction.word for word, correction in better.items() if correction.term[0] != STOP_MARK},
        rivals,
    )


def _forms(analyzer: Analyzer, word: str) -> list[str]:
    """The word's term in each of the index's languages."""
    return [one.terms([word])[0] for one in analyzer.variants]


def _counts(analyzer: Analyzer, words: list[str], rare: dict[str, int]) -> dict[str, int]:
    """How many documents have each word that is rare in all its forms."""
    forms = {word: set(_forms(analyzer, word)) for word in dict.fromkeys(words)}
    return {word: sum(rare[term] for term in own) for word, own in forms.items() if own <= rare.keys()}


def _doubtful(snapshot: Snapshot, terms: list[str], passing: Mask | None) -> dict[str, int]:
    synonyms = synonyms_of(snapshot)
    return rare_terms(snapshot, [term for term in terms if term not in synonyms.terms] if synonyms else terms, passing)


def _widened(condition: Condition, meant: dict[str, str]) -> Condition:
    if isinstance(condition, Phrase):
        if meant.keys().isdisjoint(condition.terms):
            return condition
        terms = tuple(meant.get(term, term) for term in condition.terms)
        return AnyOf((condition, Phrase(terms, condition.offsets)))
    if isinstance(condition, Prefix):
        return condition
    if isinstance(condition, InTitle):
        return InTitle(_widened(condition.part, meant))
    if isinstance(condition, All):
        return All(tuple(_widened(part, meant) for part in condition.required), condition.excluded)
    return AnyOf(tuple(_widened(part, meant) for part in condition.options))


def _correctable(text: str, analyzer: Analyzer) -> Iterator[_Written]:
    """The words that could be misspelt: no operator, prefix, number or short word."""
    for start, end in analyzer.spans(text):
        # The plain analyser's spans take in operators.
        start = end - len(text[start:end].lstrip("+-(").removeprefix(TITLE).lstrip('("“„'))
        end = start + len(text[start:end].rstrip('*)"”“'))
        words = analyzer.words(text[start:end])
        if len(words) != 1 or text[start:end] in KEYWORDS or text.startswith("*", end) or text.startswith(TITLE, start):
            continue
        if SHORTEST <= len(word := words[0]) <= LONGEST and not (word[0].isdigit() or is_unspaced(word)):
            yield _Written(start, end, word)
