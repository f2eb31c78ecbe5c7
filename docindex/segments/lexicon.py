"""What the analyser has made of each distinct piece and word so far, so that it sees each only once in a run."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from docindex.analysis import identifiers
from docindex.analysis.analyzer import BREAK, MAX_WORD_LENGTH, Analyzer
from docindex.arrays import Ints, Mask, lengths_of, parts_of, ranges, starts_of
from docindex.segments.kernels import Int32s, Int64s, kernel
from docindex.segments.pieces import Pieces
from docindex.segments.segment import Spellings
from docindex.segments.strings import StringTable

NO_TERM = -1

_BYTES_AT_ONCE = 200_000
_WORDS_AT_ONCE = 10_000
"""Only so much at a time becomes Python's strings, which take much memory."""

_ALPHANUMERIC, _OTHER_ASCII, _BEYOND_ASCII = range(3)
_KINDS = np.array([(not bytes([byte]).isalnum()) + (byte > 127) if byte else 0 for byte in range(256)], np.uint8)
_SHORT_BYTES = 8


class Tokens(NamedTuple):
    """Some texts as a stream of forms. A form is a word in one language: `word * languages + language`."""

    stream: Int32s
    """A form for each position."""
    text_starts: Int64s
    """Where each text starts in the stream, and at last where they end."""
    uses: Int64s
    """How often each of the lexicon's forms is in the stream."""
    terms: list[str]
    """Those that the texts have, ascending."""
    term_numbers: Int64s
    """Their numbers in the lexicon."""
    is_novel: Mask
    """Which of them the lexicon has not had before."""
    term_of: Int32s
    extra_term_of: Int32s
    """For each form that is used: its term; and if it is a pair, its first character's, which shares its position."""


class Lexicon(ABC):
    """A piece has any number of words, and a word has a term in each language. Piece 0 and word 0 are empty."""

    def __init__(self, analyzer: Analyzer) -> None:
        self._analyzer = analyzer
        self.pieces = StringTable()
        """The lexicon itself never touches this, so one thread may cut texts while another asks for tokens."""
        self._words, self._terms = StringTable(), StringTable()
        self._word_starts: Int64s = np.zeros(2, np.int64)
        self._piece_words: Int32s = np.empty(0, np.int32)
        """The words of all pieces, end to end. Those of a piece begin at its item of `_word_starts`."""
        self._term_of: Int32s = np.empty((2, 0), np.int32)
        """As in `Tokens`, a row for terms and one for extra terms, but by their numbers in the table of terms."""

    @property
    def is_empty(self) -> bool:
        return not len(self._terms)

    def tokens(self, texts: Pieces, languages: Ints) -> Tokens:
        """The texts are cut with this lexicon's `pieces`. `languages` has each text's variant of the analyser."""
        self._learn_pieces(texts.table)
        pieces, variants = texts.numbers, len(self._analyzer.variants)
        stream = np.empty(_count_words(len(pieces), pieces, self._word_starts), np.int32)
        text_starts, uses = np.full(len(languages) + 1, len(stream)), np.zeros(len(self._words) * variants, np.int64)
        words = self._word_starts, self._piece_words
        _expand(len(pieces), pieces, *words, languages.astype(np.int32), variants, stream, text_starts, uses)
        used, known_terms = uses.nonzero()[0], len(self._terms)
        self._learn_forms(used, len(uses))
        is_used = np.zeros(len(self._terms) + 1, np.bool_)  # `NO_TERM` indexes the last item.
        is_used[self._term_of.take(used, axis=1)] = True
        in_order = self._terms.in_order(is_used[:-1].nonzero()[0])
        ranks = np.full(len(is_used), NO_TERM, np.int32)
        ranks[in_order] = np.arange(len(in_order))
        terms = self._terms.strings(in_order), in_order, in_order >= known_terms
        return Tokens(stream, text_starts, uses, *terms, *ranks.take(self._term_of))

    def spellings(self, tokens: Tokens) -> tuple[Spellings, Spellings]:
        """The novel terms and the others, each with the word that it most often came from."""
        used = tokens.uses.nonzero()[0]
        best = np.zeros(len(tokens.terms), np.int64)  # Of words that tie, the last to be learnt is best.
        np.maximum.at(best, tokens.term_of.take(used), tokens.uses.take(used) << 32 | used)
        words = (best & 0xFFFFFFFF) // len(self._analyzer.variants)
        if len(lone := (best == 0).nonzero()[0]):  # Characters that were only ever the first of a pair.
            words[lone] = self._words.add(self._terms.strings(tokens.term_numbers.take(lone)))
        if len(long := (lengths_of(self._words.starts).take(words) > MAX_WORD_LENGTH).nonzero()[0]):
            words[long] = self._words.add([word[:MAX_WORD_LENGTH] for word in self._words.strings(words[long])])
        novel, repeated = (
            Spellings(self._terms.joined(tokens.term_numbers[wanted]), self._words.joined(words[wanted]))
            for wanted in (tokens.is_novel, ~tokens.is_novel)
        )
        return novel, repeated

    def _learn_pieces(self, table: StringTable) -> None:
        first = len(self._word_starts) - 1
        if first >= len(table):
            return
        if not len(self._words):
            self._words.add([""])
        pieces, counts, words = map(np.concatenate, zip(*self._split(table, first), strict=True))
        order = pieces.argsort()
        starts, counts = starts_of(counts).take(order), counts.take(order)
        parts = [words.take(ranges(starts[a:b], counts[a:b])) for a, b in parts_of(counts, _BYTES_AT_ONCE)]
        self._word_starts = np.concatenate([self._word_starts[:-1], len(self._piece_words) + starts_of(counts)])
        self._piece_words = np.concatenate([self._piece_words, *parts])

    def _learn_forms(self, used: Ints, form_count: int) -> None:
        unknown = np.full((2, form_count - self._term_of.shape[1]), NO_TERM, np.int32)
        self._term_of = np.concatenate([self._term_of, unknown], axis=1)
        new, variants = used[self._term_of[0].take(used) == NO_TERM], self._analyzer.variants
        for language, variant in enumerate(variants):
            own = new[new % len(variants) == language]
            for first in range(0, len(own), _WORDS_AT_ONCE):
                forms = own[first : first + _WORDS_AT_ONCE]
                self._learn_terms(forms, self._words.strings(forms // len(variants)), variant)

    def _split_as_strings(self, table: StringTable, pieces: Ints) -> Iterator[tuple[Ints, Ints, Int32s]]:
        starts = table.starts
        for first, end in parts_of(starts[1:].take(pieces) - starts.take(pieces), _BYTES_AT_ONCE):
            words = self._words.add(self._words_of(table.strings(pieces[first:end])))
            is_word = words != 0
            yield pieces[first:end], lengths_of(np.append(-1, (~is_word).nonzero()[0])) - 1, words[is_word]

    def _split(self, table: StringTable, first: int) -> Iterator[tuple[Ints, Ints, Int32s]]:
        """The pieces from the first on, some at a time in any order, with how many words each has, and those words."""
        return self._split_as_strings(table, np.arange(first, len(table)))

    @abstractmethod
    def _words_of(self, pieces: list[str]) -> list[str]:
        """The words of each piece, and then an empty one."""

    @abstractmethod
    def _learn_terms(self, forms: Ints, words: list[str], variant: Analyzer) -> None:
        """Fill in `_term_of` for forms of one language."""


class WordLexicon(Lexicon):
    def _split(self, table: StringTable, first: int) -> Iterator[tuple[Ints, Ints, Int32s]]:
        """A piece of ASCII letters and digits is its own word. The analyser reads other ASCII quicker on its own."""
        starts = table.starts[first:]
        data, starts = table.data[starts[0] :], starts - starts[0]
        kinds = np.maximum.reduceat(_KINDS[data], starts[:-1])
        order = np.lexsort([lengths_of(starts) > _SHORT_BYTES + 1, kinds])  # Of two words that tie, a long one shows.
        simple, ascii_end = kinds.take(order).searchsorted([_OTHER_ASCII, _BEYOND_ASCII]).tolist()
        yield first + order[:simple], np.ones(simple, np.int64), self._words.add_from(data, starts.take(order[:simple]))
        for others in order[simple:ascii_end], order[ascii_end:]:
            if len(others):
                yield from self._split_as_strings(table, first + others)

    def _words_of(self, pieces: list[str]) -> list[str]:
        words = self._analyzer.words(f" {BREAK} ".join([*pieces, ""]))
        return ["" if word == BREAK else word for word in words]

    def _learn_terms(self, forms: Ints, words: list[str], variant: Analyzer) -> None:
        self._term_of[0, forms] = self._terms.add(variant.terms(words))
        if "".join(words).isascii():
            return
        if pairs := [at for at, word in enumerate(words) if not word.isascii() and variant.is_pair(word)]:
            characters = [words[at][0] for at in pairs]
            distinct = list(set(characters))
            term_of = dict(zip(distinct, self._terms.add(variant.terms(distinct)).tolist(), strict=True))
            self._term_of[1, forms.take(pairs)] = list(map(term_of.__getitem__, characters))


class AliasLexicon(Lexicon):
    """Its pieces are compounds, and its words are their aliases."""

    def _words_of(self, pieces: list[str]) -> list[str]:
        return identifiers.aliases_of_each(pieces)

    def _learn_terms(self, forms: Ints, words: list[str], variant: Analyzer) -> None:
        self._term_of[0, forms] = self._terms.add(variant.alias_terms(words))


@kernel
def _count_words(count: int, pieces: Int32s, word_starts: Int64s) -> int:
    total = 0
    for at in range(count):
        total += word_starts[pieces[at] + 1] - word_starts[pieces[at]]
    return total


@kernel
def _expand(
    count: int,
    pieces: Int32s,
    word_starts: Int64s,
    words: Int32s,
    languages: Int32s,
    variants: int,
    stream: Int32s,
    text_starts: Int64s,
    uses: Int64s,
) -> int:
    """Put each piece's forms in the stream."""
    size = text = language = 0
    for at in range(count):
        piece = pieces[at]
        if not piece:
            text_starts[text], language = size, languages[text]
            text += 1
        for word in range(word_starts[piece], word_starts[piece + 1]):
            stream[size] = form = words[word] * variants + language
            uses[form] += 1
            size += 1
    return size
