"""Many texts as one stream of term numbers."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docindex.analysis.analyzer import BREAK, MAX_WORD_LENGTH, Analyzer
from docindex.arrays import NO_INTS, Ints, Mask, parts_of, ranges, starts_of
from docindex.segments.arrow import codes_of, from_list, from_numpy, sorted_codes, to_numpy
from docindex.segments.pieces import Pieces, cut

_BYTES_AT_ONCE = 200_000
_WORDS_AT_ONCE = 10_000
_PIECES_AT_ONCE = 500_000
"""Arrow needs several times the size of a result while it gathers lists."""


@dataclass(frozen=True, slots=True)
class Tokens:
    """What the analyser makes of some texts. Term 0 is the break that stands before each text."""

    terms: list[str]
    """Distinct and sorted."""
    words: list[str]
    """For each term, the word that it most often came from."""
    stream: Ints
    """A term for each position."""
    extra_terms: Ints
    extra_places: Ints
    """Terms that share a place in the stream with another: the first character of each pair."""


def tokenize(texts: list[str], analyzer: Analyzer) -> Tokens:
    stream, distinct_words = _word_stream(cut(texts, analyzer.separators), analyzer)
    pairs, words = _with_first_characters(distinct_words, analyzer)
    some_words = (words[start : start + _WORDS_AT_ONCE].to_pylist() for start in range(1, len(words), _WORDS_AT_ONCE))
    term_of_word, terms = sorted_codes([from_list([BREAK]), *map(from_list, map(analyzer.terms, some_words))])
    extra_terms = extra_places = NO_INTS
    if len(pairs):
        extra_of_word = np.zeros(len(words), np.int32)
        extra_of_word[pairs] = term_of_word[-len(pairs) :]
        extra_places = np.flatnonzero(extra_of_word[stream])
        extra_terms = extra_of_word[stream[extra_places]]
    counts = np.zeros(len(words), np.int64)
    np.add.at(counts, stream, 1)
    commonest = from_numpy(_commonest(term_of_word, counts, len(terms)))
    shown = pc.utf8_slice_codeunits(words.take(commonest), 0, MAX_WORD_LENGTH)
    return Tokens(terms.to_pylist(), shown.to_pylist(), term_of_word[stream], extra_terms, extra_places)


def _word_stream(pieces: Pieces, analyzer: Analyzer) -> tuple[Ints, pa.StringArray]:
    """Replace each piece by its words. Word 0 is the break."""
    # A piece of ASCII letters and digits is its own word, with or without a full stop. That spares most the analyser.
    trimmed = pc.ascii_rtrim(pieces.distinct, ".")
    is_word = _mask(pc.ascii_is_alnum(trimmed))
    is_word[0] = True
    others = np.flatnonzero(~is_word)
    their_words = _analyse(trimmed.take(from_numpy(others)), analyzer)
    simple = np.flatnonzero(is_word)
    parts = [from_list([BREAK]), trimmed.take(from_numpy(simple[1:])), *their_words, from_list([BREAK])]
    codes, words = codes_of(parts)

    breaks = np.flatnonzero(codes == 0)[1:]
    starts, counts = np.empty(len(is_word), np.int32), np.ones(len(is_word), np.int32)
    starts[simple] = np.arange(len(simple))
    starts[others], counts[others] = breaks[:-1] + 1, np.diff(breaks) - 1
    offsets = starts_of(counts)
    words_of_piece = pa.LargeListArray.from_arrays(from_numpy(offsets), from_numpy(codes[ranges(starts, counts)]))
    runs = np.array_split(pieces.codes, len(pieces.codes) // _PIECES_AT_ONCE + 1)
    return np.concatenate([to_numpy(words_of_piece.take(from_numpy(run)).values) for run in runs]), words


def _analyse(pieces: pa.StringArray, analyzer: Analyzer) -> Iterator[pa.StringArray]:
    """A break and then the words of each piece. Only some at a time are Python strings, which take much memory."""
    for start, end in parts_of(to_numpy(pc.binary_length(pieces)), _BYTES_AT_ONCE):
        yield from_list(analyzer.words(f" {BREAK} ".join(["", *pieces[start:end].to_pylist()])))


def _with_first_characters(words: pa.StringArray, analyzer: Analyzer) -> tuple[Ints, pa.StringArray]:
    """Which words are pairs; and the words, followed by the first character of each pair."""
    beyond_ascii = np.flatnonzero(~_mask(pc.string_is_ascii(words)))
    if not len(beyond_ascii):
        return NO_INTS, words
    pairs = beyond_ascii[list(map(analyzer.is_pair, words.take(from_numpy(beyond_ascii)).to_pylist()))]
    return pairs, pa.concat_arrays([words, pc.utf8_slice_codeunits(words.take(from_numpy(pairs)), 0, 1)])


def _commonest(groups: Ints, counts: Ints, group_count: int) -> Ints:
    """For each group, the member with the highest count."""
    best = np.zeros(group_count, np.int64)
    np.maximum.at(best, groups, counts << 32 | np.arange(len(counts)))
    return best & 0xFFFFFFFF


def _mask(values: pa.BooleanArray) -> Mask:
    return to_numpy(values.cast(pa.uint8())).astype(np.bool_)
