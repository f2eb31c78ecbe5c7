"""Where a query's terms are in a text as it was written. The analyser has the last word on each."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from docindex.analysis.analyzer import BREAK, MAX_WORD_LENGTH, STOP_MARK, Analyzer
from docindex.analysis.scripts import is_unspaced
from docindex.search.query import Phrase

MAX_NEEDLES = 32
"""With more terms than this, looking for each in turn is slower than analysing every word."""

Match = tuple[int, int, str | Phrase]
"""A start, an end, and what was found there."""

_Token = tuple[int, int, str, int]
"""A start, an end, a term and its position."""

_PIECE = re.compile(r"[^\s,;:(){}\[\]\"/]{1,200}")


class Matcher:
    def __init__(self, analyzer: Analyzer, terms: Mapping[str, float], phrases: Iterable[Phrase]) -> None:
        self._analyzer = analyzer
        self._phrases = [phrase for phrase in phrases if len(phrase.terms) > 1 or phrase.terms[0] not in terms]
        # Any match is worth something, and a phrase is worth more than all the words.
        self.weights: dict[str | Phrase, float] = {term: max(weight, 1e-6) for term, weight in terms.items()}
        self.weights |= dict.fromkeys(self._phrases, sum(self.weights.values()) + 1)
        self._in_pairs = {character for term in terms if analyzer.is_pair(term) for character in term}
        heaviest = sorted(terms, key=terms.__getitem__, reverse=True)[:MAX_NEEDLES]
        self._needles = [(term, _needle(term)) for term in heaviest]
        is_english = (analyzer.name, analyzer.language) == ("standard", "english")
        self._needles_suffice = is_english and len(terms) <= MAX_NEEDLES and not self._phrases
        self._first_tokens: dict[str, tuple[int, str]] = {}

    def is_exact(self, text: str) -> bool:
        """Whether needles find every match, as they do in ASCII under the English stemmer."""
        return self._needles_suffice and text.isascii()

    def find(self, text: str) -> list[Match]:
        """Every match, in order."""
        if self.is_exact(text):
            folded = text.lower()
            found: list[Match] = []
            for term, needle in self._needles:
                if needle in folded:
                    found += self._occurrences(folded, term, needle)
            return sorted(found)
        tokens = list(self._tokens(text))
        found = [(start, end, term) for start, end, term, _ in tokens if term in self.weights]
        # A lone character of a longer word is noise, unless there is nothing better to show.
        found = [match for match in found if match[2] not in self._in_pairs] or found
        return sorted([*found, *self._phrases_in(tokens)], key=lambda match: match[:2])

    def promise(self, text: str) -> float:
        """A quick estimate of the weight of all that `find` would find."""
        folded = self._analyzer.fold(text)
        weight = sum(
            self.weights[term]
            for term, needle in self._needles
            if needle in folded and (is_unspaced(term) or any(self._occurrences(folded, term, needle)))
        )
        return weight + sum(self.weights[phrase] for phrase, pattern in self._patterns if pattern.search(folded))

    @cached_property
    def _patterns(self) -> list[tuple[Phrase, re.Pattern[str]]]:
        return [(phrase, re.compile(_pattern(phrase))) for phrase in self._phrases]

    def _occurrences(self, folded: str, term: str, needle: str) -> Iterator[Match]:
        start = folded.find(needle)
        while start >= 0:
            if self._starts_word(folded, start) and (piece := _PIECE.match(folded, start)):
                length, found = self._first_tokens.get(piece[0]) or self._first_token(piece[0])
                if found == term:
                    yield start, start + length, term
            start = folded.find(needle, start + 1)

    def _starts_word(self, folded: str, start: int) -> bool:
        before = folded[start - 1 : start]
        if before in ("'", "."):  # These are inside `don't` and `3.1`, and outside most other words.
            context = folded[max(start - 8, 0) : start + 8]
            return any(first == min(start, 8) for first, _ in self._analyzer.spans(context))
        return not before.isalnum() or is_unspaced(before)

    def _first_token(self, piece: str) -> tuple[int, str]:
        end = len(piece) if piece.isascii() and piece.isalnum() else next(self._analyzer.spans(piece), (0, 0))[1]
        terms = self._analyzer.terms(self._analyzer.words(piece[:end]))
        token = self._first_tokens[piece] = end, terms[0] if terms else ""
        return token

    def _tokens(self, text: str) -> Iterator[_Token]:
        """The terms of the text, at the positions that the index gives them."""
        analyzer, spans = self._analyzer, list(self._analyzer.spans(text))
        words = analyzer.words(f" {BREAK} ".join([text[start:end] for start, end in spans]))
        span, position, run_start, run_end, last = 0, 0, 0, -1, ""
        has_runs = analyzer.name == "standard" and not text.isascii()
        for word, term in zip(words, analyzer.terms(words), strict=True):
            if word == BREAK:
                span += 1
                continue
            start, end = spans[span]
            if has_runs and is_unspaced(word):  # Spans are single characters, so pairs are made here.
                if start <= run_end:
                    yield run_start, end, last + word[0], position - 1
                run_start, run_end, last = start, end, word[0]
                term = last
            yield start, end, term, position
            position += 1

    def _phrases_in(self, tokens: list[_Token]) -> Iterator[Match]:
        ends = {(term, position): end for _, end, term, position in tokens} if self._phrases else {}
        for phrase in self._phrases:
            parts = list(zip(phrase.terms, phrase.offsets, strict=True))
            for start, _, first, position in tokens:
                if first == phrase.terms[0] and all((term, position + offset) in ends for term, offset in parts):
                    yield start, ends[phrase.terms[-1], position + phrase.offsets[-1]], phrase


def _needle(term: str) -> str:
    """Letters that the words of a term start with. The English stemmer adds no letters but e, i, l and y."""
    letters = term.lstrip(STOP_MARK + "\\")[:MAX_WORD_LENGTH] or term
    return letters.rstrip("eily") or letters[0]


def _pattern(phrase: Phrase) -> str:
    """Roughly what a phrase looks like in folded text. Successive pairs of characters overlap."""
    parts = [re.escape(_needle(phrase.terms[0]))]
    for place, term in enumerate(phrase.terms[1:], 1):
        if is_unspaced(phrase.terms[place - 1]) and len(phrase.terms[place - 1]) == 2:
            overlaps = phrase.offsets[place] == phrase.offsets[place - 1] + 1
            parts.append(re.escape(term[1:]) if overlaps else r"\W*" + re.escape(_needle(term)))
        else:
            parts.append(r"(?:[^\W_]|'){0,20}+[\W_]*+" + re.escape(_needle(term)))
    return "".join(parts)
