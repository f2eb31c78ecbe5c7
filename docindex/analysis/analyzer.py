"""The analysers. Documents, queries and snippets all pass through the same two steps: `words`, then `terms`."""

import re
import string
import threading
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import ClassVar

import regex
import Stemmer
import xxhash

from docindex.analysis import identifiers
from docindex.analysis.numbers import GROUP_SPACES, NUMBER, plain_number
from docindex.analysis.scripts import (
    EMOJI,
    FIRST_CJK,
    INVISIBLE,
    UNSPACED,
    fold_case,
    fold_marks,
    is_unspaced,
    pairs_of,
    split_at_unspaced,
)
from docindex.errors import InputError

STOP_MARK = "_"
"""Starts the term of a stop word, which keeps the stop word `can` apart from the stem of `canned`."""

BREAK = "\x00"
"""Comes out of `words` as a word of its own, so that many texts can be analysed in one call. No stored text has it."""

MAX_WORD_LENGTH = 128
"""A longer word is indexed as its start and a hash, which fits any database key."""

_RUN_GOES_ON = "\uffff"
"""Follows a character that is only there to complete the pair before it. Unicode keeps this code for such use."""

_FIRST_GREEK = "\u0370"

_PROBE = """The universities' organization added pasted skis, generously; evening emergency geologists dying lately
C++ c# 3.1.4 baker’s max_retry İß Crème ＵＳＢ ﬁlter 黒猫が寝る 배터리가 ภาษาไทย Häuser l'éducation книгами
12,500 7,45 v2.0 🚀 зелёный λόγος סֵפֶר مَدْرَسَة"""


@dataclass(frozen=True)
class Analyzer(ABC):
    """Turns text into words, one for each position, and words into the terms that are indexed."""

    language: str
    stop_words: frozenset[str]

    name: ClassVar[str]
    separators: ClassVar[bytes]
    """ASCII characters at which text may be cut with no effect on its words. Nor has ASCII letter case any."""
    number_marks: ClassVar[bytes] = b""
    """ASCII characters that are like separators unless they stand between digits."""
    has_aliases: ClassVar[bool] = False
    """Whether a text is also found by what `analysis.identifiers` makes of it."""

    @abstractmethod
    def words(self, text: str) -> list[str]:
        """The words of the text in order, as people are shown them."""

    @abstractmethod
    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        """Where the words are in the text as it was written. Unspaced scripts have a span for each character."""

    @abstractmethod
    def stems(self, words: list[str]) -> list[str]:
        """What is left of each word when differences that should not matter to a search are taken away."""

    @cached_property
    def variants(self) -> tuple["Analyzer", ...]:
        """An analyser for each of the index's languages."""
        return (self,)

    def language_of(self, text: str) -> int:
        """Which of the variants analyses a document that has this text."""
        return 0

    def for_text(self, text: str) -> "Analyzer":
        return self.variants[self.language_of(text)]

    def idle_terms(self, query: str) -> set[str]:
        """What other languages make of the query's stop words, if it is clear which language the query is in."""
        return set()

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

    def alias_terms(self, aliases: list[str]) -> list[str]:
        """The term of each alias. A name keeps its joints and is not stemmed."""
        folded = [fold_case(alias) or alias for alias in aliases]
        is_name = list(map(identifiers.is_name, folded))
        stems = iter(self.terms([word for word, whole in zip(folded, is_name, strict=True) if not whole]))
        return [
            _fitting(fold_marks(word)) if whole else next(stems) for word, whole in zip(folded, is_name, strict=True)
        ]

    def aliases(self, text: str) -> list[identifiers.Alias]:
        """The start, end and term of each of the text's aliases. No stop word is one."""
        found = identifiers.aliases(text) if self.has_aliases else []
        terms = self.alias_terms([alias for *_, alias in found]) if found else []
        return [(start, end, term) for (start, end, _), term in zip(found, terms, strict=True) if term[0] != STOP_MARK]

    def names(self, text: str) -> list[str]:
        """The terms of the text's names of several words, each as a whole."""
        may_have = self.has_aliases and ("_" in text or "." in text)
        return self.alias_terms(names) if may_have and (names := identifiers.names(text)) else []

    def runs(self, text: str) -> list[str]:
        """The stretches of the text that are indexed as pairs of characters."""
        return []

    def parts_of_name(self, name: str) -> list[str]:
        """The terms of the name's words and of its spelling as one word, in every language."""
        text = f"{name} {identifiers.joined(name) or ''}"
        return list(dict.fromkeys(term for variant in self.variants for term in variant.all_terms(text)))

    @cached_property
    def fingerprint(self) -> str:
        """Differs between installations that would give the same text different terms."""
        return f"{zlib.crc32(' '.join(self.all_terms(_PROBE)).encode()):08x}"


class StandardAnalyzer(Analyzer):
    """Folds case, width and optional marks, and stems with Snowball."""

    name = "standard"
    separators = bytes(set(range(128)) - set(f"{string.ascii_letters}{string.digits}.,+#'".encode()))
    number_marks = b".,"
    has_aliases = True

    _SHAPE = r"""(?x)
        [a-z] (?: \+\+ | \#(?!{letter}) )                     # c++, c#
      | {number} {letter}*+
      | {first} {letter}*+ (?: (?<=\d) \. \d {letter}*+ )*+   # a word, with full stops between digits: 3.1.4
        (?: {apostrophe} (?: s|t|d|m|re|ve|ll ) (?!{letter}) )?
    """
    _FOLDED = partial(_SHAPE.format, apostrophe="'", number=NUMBER.format(gap="'"))
    _ASCII_WORD = re.compile(_FOLDED(first="[a-z0-9]", letter="[a-z0-9]") + r"|\x00", re.ASCII)
    _WORD = regex.compile(_FOLDED(first=r"[\p{L}\p{N}]", letter=r"[\p{L}\p{N}\p{M}]") + rf"|\x00|{EMOJI}", regex.V1)

    def words(self, text: str) -> list[str]:
        if text.isascii():
            return self._ASCII_WORD.findall(text.lower())
        find_words = self._WORD.findall
        first, *rest = split_at_unspaced(fold_case(text))
        words = find_words(first)
        for run, after in zip(rest[::2], rest[1::2], strict=True):
            words += pairs_of(run)[: -1 if after.startswith(_RUN_GOES_ON) else None]
            words += find_words(after)
        return words

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        return (match.span() for match in self._written_word.finditer(text))

    def stems(self, words: list[str]) -> list[str]:
        bare = [word if word.isascii() and word.isalnum() else _bare(word) for word in words]
        stems: list[str] = _stemmers.of(self.language).stemWords(bare)
        return stems if all(stems) else [stem or word for stem, word in zip(stems, bare, strict=True)]

    def terms(self, words: list[str]) -> list[str]:
        if self._has_stop_words_beyond_latin:  # `ещё` is the stop word `еще`, but `thé` is not `the`.
            folded = zip(map(fold_marks, words), words, strict=True)
            words = [bare if bare in self.stop_words and not bare.isascii() else word for bare, word in folded]
        return super().terms(words)

    @cached_property
    def _has_stop_words_beyond_latin(self) -> bool:
        return max(self.stop_words, default="") >= _FIRST_GREEK

    def _between(self, text: str, start: int, end: int) -> str:
        if (start := self._past_number(text, start, end)) >= end:
            return ""
        end = self._past_number(text, end, len(text))
        is_within_run = end < len(text) and is_unspaced(text[end - 1]) and is_unspaced(text[end])
        return text[start : end + 1] + _RUN_GOES_ON if is_within_run else text[start:end]

    def _past_number(self, text: str, cut: int, limit: int) -> int:
        """The cut, or if that may be inside a number, the next offset up to the limit that is not."""
        rest = text[cut - 1 : cut] not in " \n" and self._rest_of_number.match(text, cut, limit)
        return rest.end() if rest else cut

    @cached_property
    def _rest_of_number(self) -> regex.Pattern[str]:
        mark, within = (
            f"{INVISIBLE}*[,{GROUP_SPACES}]{INVISIBLE}*",
            rf"[\w\p{{N}},.'’{GROUP_SPACES}{INVISIBLE}--{UNSPACED}]",
        )
        return regex.compile(rf"(?V1)(?<=\p{{N}}{mark}){INVISIBLE}*\p{{N}}{within}*")

    def fold(self, text: str) -> str:
        return fold_marks(fold_case(text))

    def runs(self, text: str) -> list[str]:
        return [] if text.isascii() else split_at_unspaced(fold_case(text))[1::2]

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
            letter=rf"[[\p{{L}}\p{{N}}\p{{M}}{INVISIBLE}]--{UNSPACED}]",
            apostrophe="['’]",
            number=NUMBER.format(gap=f"['’{GROUP_SPACES}]"),
        )
        return regex.compile(
            rf"{word} | (?={UNSPACED}) \X | (?:{EMOJI}) [\ufe0f\p{{Emoji_Modifier}}]?", regex.I | regex.V1
        )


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


def _bare(word: str) -> str:
    if word >= FIRST_CJK and len(word) <= 2:
        return word
    return plain_number(fold_marks(word).removesuffix("'s"))


def _fitting(term: str) -> str:
    return term if len(term) <= MAX_WORD_LENGTH else _shorten(term)


def _shorten(stem: str) -> str:
    return f"{stem[:MAX_WORD_LENGTH]}~{xxhash.xxh3_64_hexdigest(stem.encode())}"
