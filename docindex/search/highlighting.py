"""Where a query's terms are in a text as it was written.

A term's needle is the letters that all its words start with. Searching for needles is quicker than analysing the whole
text, and the analyser then confirms each word that they find. Where needles could miss a word, each piece between
spaces is analysed, or remembered. Only phrases need the positions of all words.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import pairwise
from operator import itemgetter

from docindex.analysis.analyzer import BREAK, MAX_WORD_LENGTH, STOP_MARK, Analyzer
from docindex.analysis.identifiers import is_name
from docindex.analysis.scripts import is_unspaced
from docindex.results import Parts
from docindex.search.bundles import Bundle
from docindex.search.compounds import PARTS_SHARE
from docindex.search.query import Phrase

MAX_NEEDLES = 32
"""With more terms than this, looking for each in turn is slower than analysing every word."""

Match = tuple[int, int, str | Phrase]
"""A start, an end, and what was found there."""

_Span = tuple[int, int]

_Token = tuple[int, int, str, int]
"""A start, an end, a term and its position."""

_FIRST_WORDS = re.compile(r"[^\s,;:(){}\[\]\"/]{1,200}")
_CJK_STOPS = "、。〈-】！（），：；？"
_UNUSUAL = f"[^\0-\x7f\xa0¶§©®«·»‐-•…←-⇿─-╿{_CJK_STOPS}ぁ-ゖァ-ヺー一-鿿가-힣]"
"""What folding may change, or what may be part of a spaced word beyond ASCII."""
_NUMBER_MARK = r"[,.'’\xa0](?<=\d.)\d"
"""What may make a number's term differ from its letters."""
_PIECE = re.compile(rf"[^\t-\r {_CJK_STOPS}]*")
"""No word runs from one piece of a text into the next."""
_LONGEST_REMEMBERED = 60
_ALIAS_SIGN = re.compile(r"[-A-Z_.\u2010\u00ad](?<=\S.)(?:(?<=[A-Z_])|(?<=\.)\w|(?<!\.)\r?\n)")
_STRETCH = re.compile(r"(?:[-\u2010\u00ad]\r?\n[ \t]*|\S)++")
"""Runs to the next space that breaks no word. Only a stretch with a sign in it can have aliases."""

_span = itemgetter(0, 1)


class Matcher:
    def __init__(
        self,
        analyzer: Analyzer,
        terms: Mapping[str, float],
        phrases: Iterable[Phrase],
        aliased: Collection[str] = (),
        bundles: Collection[Bundle] = (),
    ) -> None:
        """Those of the terms that are `aliased` are looked for among a text's aliases too. Some may name bundles."""
        self._analyzer, self._aliased = analyzer, {term for term in aliased if term in terms}
        self._bundles = [bundle for bundle in bundles if bundle.name in terms]
        self._parts = {name: analyzer.parts_of_name(name) for name in self._aliased if is_name(name)}
        self._phrases = [phrase for phrase in phrases if len(phrase.terms) > 1 or phrase.terms[0] not in terms]
        # Any match is worth something, and a phrase is worth more than all the words.
        self.weights: dict[str | Phrase, float] = {term: max(weight, 1e-6) for term, weight in terms.items()}
        if self._phrases:
            self.weights |= dict.fromkeys(self._phrases, sum(self.weights.values()) + 1)
        self._has_numbers = any(term[0].isdigit() for term in terms)
        unspaced = [term for term in terms if is_unspaced(term)] if analyzer.name == "standard" else []
        self._in_pairs = {character for term in unspaced if len(term) == 2 and term[1] != "*" for character in term}
        is_english = analyzer.language == "english" or len(unspaced) == len(terms)
        self._needles_suffice = is_english and analyzer.name == "standard" and len(terms) <= MAX_NEEDLES
        self._unspaced = [term for term in unspaced if not term.endswith("*")]
        self._needles = (
            {_needle(term.removesuffix("*")) for term in terms if term not in self._unspaced}
            if self._needles_suffice
            else ()
        )

    def find(self, text: str) -> list[Match]:
        """Every match, in order. In a text that has a whole name, the name's parts are no matches."""
        found = self._words_in(text)
        if not (self._aliased and (aliases := list(self._aliases_in(text)))):
            return found
        parts = {part for _, _, term in aliases for part in self._parts.get(term, ()) if part in self.weights}
        # A part that weighs much beside its name was asked for by itself too.
        least = PARTS_SHARE * 1.001 * max([self.weights[term] for _, _, term in aliases])
        idle = {part for part in parts if self.weights[part] <= least}
        return sorted([match for match in (*found, *aliases) if match[2] not in idle], key=_span)

    def _aliases_in(self, text: str) -> Iterator[tuple[int, int, str]]:
        end = 0
        while sign := _ALIAS_SIGN.search(text, end):
            start = max(text.rfind(" ", end, sign.start()) + 1, text.rfind("\n", end, sign.start()) + 1, end)
            if not (stretch := _STRETCH.search(text, start)):
                return
            at, end = stretch.span()
            for first, last, term in _aliases_of(self._analyzer, stretch[0]):
                if (key := self._key(term)) in self._aliased:
                    yield at + first, at + last, key

    def _key(self, term: str) -> str:
        """The term if the query has it, or else the name of its bundle, or else nothing."""
        if term in self.weights:
            return term
        return next((bundle.name for bundle in self._bundles if term in bundle.shares), "") if self._bundles else ""

    def _words_in(self, text: str) -> list[Match]:
        if not self._needles_suffice:
            found = self._in_pieces(text, [piece.span() for piece in _PIECE.finditer(text) if piece[0]])
        elif text.isascii() and not self._has_numbers:
            found = self._by_needles(text)
        else:
            unusual = _pieces_with(f"{_UNUSUAL}|{_NUMBER_MARK}" if self._has_numbers else _UNUSUAL, text)
            found = self._in_pieces(text, unusual) + self._by_needles(_blanked(text, unusual))
        phrases = self._phrases_in(text, {key for _, _, key in found}) if self._phrases else ()
        if self._in_pairs:  # A lone character of a longer word is noise, unless there is nothing better to show.
            found = [match for match in found if match[2] not in self._in_pairs] or found
        found += phrases
        found.sort(key=_span)
        return found

    def _in_pieces(self, text: str, pieces: list[_Span]) -> list[Match]:
        found: list[Match] = []
        for at, stop in pieces:
            tokens = (_remembered_tokens if stop - at <= _LONGEST_REMEMBERED else _all_tokens)(
                self._analyzer, text[at:stop]
            )
            found += [(at + start, at + end, key) for start, end, term, _ in tokens if (key := self._key(term))]
        return found

    def parts(self, text: str) -> Parts:
        """The text in pieces. Matches that overlap, or have only a space between them, become one."""
        cuts = [0]
        for start, end, _ in self.find(text) if self.weights else ():
            if len(cuts) > 1 and text[cuts[-1] : start] in ("", " "):
                cuts[-1] = max(cuts[-1], end)
            else:
                cuts += start, end
        pieces = (text[start:end] for start, end in pairwise([*cuts, len(text)]))
        return [(piece, number % 2 == 1) for number, piece in enumerate(pieces) if piece]

    def _by_needles(self, text: str) -> list[Match]:
        """The matches that needles find, which in English and in usual characters are all."""
        found: dict[Match, None] = {}
        if self._unspaced:
            telling = [term for term in self._unspaced if term not in self._in_pairs and term in text]
            for term in telling or self._unspaced:
                start = -1
                while (start := text.find(term, start + 1)) >= 0:
                    found[start, start + len(term), term] = None
        folded = text.lower().replace("’", "'") if self._needles else ""
        for needle in self._needles:
            start = -1
            while (start := folded.find(needle, start + 1)) >= 0:
                if self._starts_word(folded, start) and (piece := _FIRST_WORDS.match(folded, start)):
                    length, term = _first_word(self._analyzer, piece[0])
                    if key := self._key(term):
                        found[start, start + length, key] = None
        return list(found)

    def _starts_word(self, folded: str, start: int) -> bool:
        if not start or (before := folded[start - 1]) == " ":
            return True
        if before == "'" or (before == "." and folded[start].isdigit()):  # These are inside `don't` and `3.1`.
            context = folded[max(start - 8, 0) : start + 8]
            return any(first == min(start, 8) for first, _ in self._analyzer.spans(context))
        return not before.isalnum() or is_unspaced(before) or is_unspaced(folded[start])

    def _phrases_in(self, text: str, found: set[str | Phrase]) -> Iterator[Match]:
        """Given the terms that were found. The text is analysed only if it has all of a phrase's that were sought."""
        lacking = self.weights.keys() - found - self._in_pairs
        hopeful = [phrase for phrase in self._phrases if lacking.isdisjoint(phrase.terms)]
        tokens = _all_tokens(self._analyzer, text) if hopeful else []
        ends = {(term, position): end for _, end, term, position in tokens}
        for phrase in hopeful:
            parts = list(zip(phrase.terms, phrase.offsets, strict=True))
            for start, _, first, position in tokens:
                if first == phrase.terms[0] and all((term, position + offset) in ends for term, offset in parts):
                    yield start, ends[phrase.terms[-1], position + phrase.offsets[-1]], phrase


def _pieces_with(sign: str, text: str) -> list[_Span]:
    """The pieces in which this pattern occurs."""
    search, pieces, end = re.compile(sign).search, [], 0
    while found := search(text, end):
        at = found.start()
        start = at - _piece_end(text[end:at][::-1], 0)
        pieces.append((start, end := _piece_end(text, at)))
    return pieces


def _piece_end(text: str, at: int) -> int:
    return piece.end() if (piece := _PIECE.match(text, at)) else at


def _blanked(text: str, pieces: list[_Span]) -> str:
    parts, done = list[str](), 0
    for start, end in pieces:
        parts += text[done:start], " " * (end - start)
        done = end
    return "".join([*parts, text[done:]])


def _all_tokens(analyzer: Analyzer, text: str) -> list[_Token]:
    return list(dict.fromkeys(token for variant in analyzer.variants for token in _tokens(text, variant)))


_remembered_tokens = lru_cache(50_000)(_all_tokens)


def _tokens(text: str, analyzer: Analyzer) -> Iterator[_Token]:
    """The terms of the text, at the positions that the index gives them."""
    spans = list(analyzer.spans(text))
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


@lru_cache(10_000)
def _aliases_of(analyzer: Analyzer, stretch: str) -> list[tuple[int, int, str]]:
    return list(dict.fromkeys(alias for variant in analyzer.variants for alias in variant.aliases(stretch)))


@lru_cache(10_000)
def _first_word(analyzer: Analyzer, piece: str) -> tuple[int, str]:
    """The length and the term of the piece's first word."""
    word = (analyzer.words(piece) or [piece])[0]
    return len(word), analyzer.terms([word])[0]


def _needle(term: str) -> str:
    """Letters that the words of a term start with. The English stemmer adds no letters but e, i, l and y."""
    letters = term.lstrip(STOP_MARK + "\\")[:MAX_WORD_LENGTH] or term
    return letters.rstrip("eily") or letters[0]
