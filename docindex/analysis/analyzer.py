"""The analysers. Documents, queries and snippets all pass through the same two steps: `words`, then `terms`."""

import re
import string
import threading
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import ClassVar

import regex
import Stemmer
import xxhash

from docindex.analysis.scripts import UNSPACED, fold_accents, fold_case, is_unspaced, pairs_of, split_at_unspaced
from docindex.errors import InputError

STOP_MARK = "_"
"""Starts the term of a stop word, which keeps the stop word `can` apart from the stem of `canned`."""

BREAK = "\x00"
"""Comes out of `words` as a word of its own, so that many texts can be analysed in one call. No stored text has it."""

MAX_WORD_LENGTH = 128
"""A longer word is indexed as its start and a hash, which fits any database key."""

_RUN_GOES_ON = "\uffff"
"""Follows a character that is only there to complete the pair before it. Unicode keeps this code for such use."""

_PROBE = """The universities' organization added pasted skis, generously; evening emergency geologists dying lately
C++ c# 3.1.4 baker’s max_retry İß Crème ＵＳＢ ﬁlter 黒猫が寝る 배터리가 ภาษาไทย Häuser l'éducation книгами"""


@dataclass(frozen=True)
class Analyzer(ABC):
    """Turns text into words, one for each position, and words into the terms that are indexed."""

    language: str
    stop_words: frozenset[str]

    name: ClassVar[str]
    separators: ClassVar[bytes]
    """ASCII characters at which text may be cut with no effect on its words. Nor has ASCII letter case any."""

    @abstractmethod
    def words(self, text: str) -> list[str]:
        """The words of the text in order, as people are shown them."""

    @abstractmethod
    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        """Where the words are in the text as it was written. Unspaced scripts have a span for each character."""

    @abstractmethod
    def stems(self, words: list[str]) -> list[str]:
        """What is left of each word when differences that should not matter to a search are taken away."""

    def split(self, text: str, starts: list[int]) -> list[str]:
        """The text of each passage, such that their words, end to end, are the words of the whole text."""
        return [self._between(text, start, end) for start, end in pairwise([*starts, len(text)])]

    @abstractmethod
    def _between(self, text: str, start: int, end: int) -> str:
        """A text that has just the words which start between these two cuts."""

    def fold(self, text: str) -> str:
        """The text spelt as terms are, but neither cut into words nor stemmed."""
        return text.lower()

    def is_pair(self, word: str) -> bool:
        """Whether this is two characters of an unspaced script. Then the first is also a term, at the same position."""
        return False

    def terms(self, words: list[str]) -> list[str]:
        """The term of each word."""
        stop_words = self.stop_words
        return [
            STOP_MARK + word if word in stop_words else stem if len(stem) <= MAX_WORD_LENGTH else _shorten(stem)
            for word, stem in zip(words, self.stems(words), strict=True)
        ]

    def all_terms(self, text: str) -> list[str]:
        """Every term that the text is indexed under, as often as it occurs."""
        words = self.words(text.replace(BREAK, " "))
        if not text.isascii():
            words += [word[0] for word in words if self.is_pair(word)]
        return self.terms(words)

    def weighted_terms(self, text: str) -> list[str]:
        """The terms that count in weights: stop words only if the text has nothing else."""
        terms = self.all_terms(text)
        return [term for term in terms if term[0] != STOP_MARK] or terms

    @cached_property
    def fingerprint(self) -> str:
        """Differs between installations that would give the same text different terms."""
        return f"{zlib.crc32(' '.join(self.all_terms(_PROBE)).encode()):08x}"


class StandardAnalyzer(Analyzer):
    """Folds case, width and Latin accents, and stems with Snowball."""

    name = "standard"
    separators = bytes(set(range(128)) - set(f"{string.ascii_letters}{string.digits}.+#'".encode()))

    _SHAPE = r"""(?V1x)
        [a-z] (?: \+\+ | \#(?!{letter}) )                     # c++, c#
      | {first} {letter}*+ (?: (?<=\d) \. \d {letter}*+ )*+   # a word, with full stops between digits: 3.1.4
        (?: {apostrophe} (?: s|t|d|m|re|ve|ll ) (?!{letter}) )?
    """
    _WORD = regex.compile(_SHAPE.format(first=r"[\p{L}\p{N}]", letter=r"[\p{L}\p{N}\p{M}]", apostrophe="'") + r"|\x00")

    def words(self, text: str) -> list[str]:
        find_words = self._WORD.findall
        if text.isascii():
            return find_words(fold_case(text))
        first, *rest = split_at_unspaced(fold_case(text))
        words = find_words(first)
        for run, after in zip(rest[::2], rest[1::2], strict=True):
            words += pairs_of(run)[: -1 if after.startswith(_RUN_GOES_ON) else None]
            words += find_words(after)
        return words

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        return (match.span() for match in self._written_word.finditer(text))

    def stems(self, words: list[str]) -> list[str]:
        bare = [(word if word.isascii() else fold_accents(word)).removesuffix("'s") for word in words]
        stems: list[str] = _stemmers.of(self.language).stemWords(bare)
        return stems if all(stems) else [stem or word for stem, word in zip(stems, bare, strict=True)]

    def _between(self, text: str, start: int, end: int) -> str:
        is_within_run = end < len(text) and is_unspaced(text[end - 1]) and is_unspaced(text[end])
        return text[start : end + 1] + _RUN_GOES_ON if is_within_run else text[start:end]

    def fold(self, text: str) -> str:
        return fold_accents(fold_case(text))

    def is_pair(self, word: str) -> bool:
        return len(word) == 2 and is_unspaced(word)

    @cached_property
    def fingerprint(self) -> str:
        # A probe cannot cover every language's rules, so a new Snowball release counts as a difference.
        return f"{super().fingerprint} with PyStemmer {'.'.join(Stemmer.version().split('.')[:2])}"

    @cached_property
    def _written_word(self) -> regex.Pattern[str]:
        word = self._SHAPE.format(
            first=rf"[[\p{{L}}\p{{N}}]--{UNSPACED}]",
            letter=rf"[[\p{{L}}\p{{N}}\p{{M}}\u00ad\u200c\u200d\u2060]--{UNSPACED}]",
            apostrophe="['’]",
        )
        return regex.compile(rf"{word} | (?={UNSPACED}) \X", regex.IGNORECASE)


class PlainAnalyzer(Analyzer):
    """Splits on white space, lowercases and strips what is not a word character."""

    name = "plain"
    separators = (string.whitespace + BREAK).encode()

    _NOT_WORD = re.compile(r"[^\w\s\x00]+")
    _PIECE = re.compile(r"\S+")

    def words(self, text: str) -> list[str]:
        return self._NOT_WORD.sub("", text.lower()).split()

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        return (match.span() for match in self._PIECE.finditer(text))

    def _between(self, text: str, start: int, end: int) -> str:
        if start and (begun := self._PIECE.match(text, start - 1, end)):
            start = begun.end()
        unfinished = self._PIECE.match(text, end - 1) if start < end else None
        return text[start : unfinished.end() if unfinished else end]

    def stems(self, words: list[str]) -> list[str]:
        # A word may start with an underscore here, and must not be taken for a stop word.
        return ["\\" + word if word[0] == STOP_MARK else word for word in words]


ANALYZERS: dict[str, type[Analyzer]] = {kind.name: kind for kind in (StandardAnalyzer, PlainAnalyzer)}


class _Stemmers(threading.local):
    """A Snowball stemmer keeps state while it works, so each thread has its own."""

    def __init__(self) -> None:
        self._by_language: dict[str, Stemmer.Stemmer] = {}

    def of(self, language: str) -> Stemmer.Stemmer:
        if language not in self._by_language:
            if language not in Stemmer.algorithms():
                raise InputError(f"The installed PyStemmer has no stemmer for {language}. Install a newer one.")
            self._by_language[language] = Stemmer.Stemmer(language, 0)  # Its cache is slower than stemming.
        return self._by_language[language]


_stemmers = _Stemmers()


def _shorten(stem: str) -> str:
    return f"{stem[:MAX_WORD_LENGTH]}~{xxhash.xxh3_64_hexdigest(stem.encode())}"
