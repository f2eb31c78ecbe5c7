"""Many texts as one stream of term numbers."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docindex.analysis.analyzer import BREAK, MAX_WORD_LENGTH, Analyzer
from docindex.arrays import NO_INTS, Ints, Mask, ranges, starts_of
from docindex.inversion.arrow import codes_of, from_list, from_numpy, to_numpy
from docindex.inversion.pieces import Pieces, cut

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
    words: list[str] = distinct_words.to_pylist()
    beyond_ascii = np.flatnonzero(~_mask(pc.string_is_ascii(distinct_words))).tolist()
    pairs = [word for word in beyond_ascii if analyzer.is_pair(words[word])]
    firsts = [words[pair][0] for pair in pairs]
    words += firsts
    term_of_word, terms = _sorted_codes(from_list([BREAK, *analyzer.terms(words[1:])]))
    extra_terms = extra_places = NO_INTS
    if pairs:
        extra_of_word = np.zeros(len(words), np.int32)
        extra_of_word[pairs] = term_of_word[-len(pairs) :]
        extra_places = np.flatnonzero(extra_of_word[stream])
        extra_terms = extra_of_word[stream[extra_places]]
    counts = np.zeros(len(words), np.int64)
    np.add.at(counts, stream, 1)
    commonest = from_numpy(_commonest(term_of_word, counts, len(terms)))
    shown = pc.utf8_slice_codeunits(
        pa.concat_arrays([distinct_words, from_list(firsts)]).take(commonest), 0, MAX_WORD_LENGTH
    )
    return Tokens(terms.to_pylist(), shown.to_pylist(), term_of_word[stream], extra_terms, extra_places)


def _word_stream(pieces: Pieces, analyzer: Analyzer) -> tuple[Ints, pa.StringArray]:
    """Replace each piece by its words. Word 0 is the break."""
    # A piece of ASCII letters and digits is its own word, with or without a full stop. That spares most the analyser.
    trimmed = pc.ascii_rtrim(pieces.distinct, ".")
    is_word = _mask(pc.ascii_is_alnum(trimmed))
    is_word[0] = True
    others = np.flatnonzero(~is_word)
    their_words = analyzer.words(f" {BREAK} ".join(["", *trimmed.take(from_numpy(others)).to_pylist(), ""]))
    simple = np.flatnonzero(is_word)
    parts = [from_list([BREAK]), trimmed.take(from_numpy(simple[1:])), from_list(their_words)]
    codes, words = codes_of(pa.chunked_array(parts))

    breaks = np.flatnonzero(codes == 0)[1:]
    starts, counts = np.empty(len(is_word), np.int32), np.ones(len(is_word), np.int32)
    starts[simple] = np.arange(len(simple))
    starts[others], counts[others] = breaks[:-1] + 1, np.diff(breaks) - 1
    offsets = starts_of(counts)
    words_of_piece = pa.LargeListArray.from_arrays(from_numpy(offsets), from_numpy(codes[ranges(starts, counts)]))
    runs = np.array_split(pieces.codes, len(pieces.codes) // _PIECES_AT_ONCE + 1)
    return np.concatenate([to_numpy(words_of_piece.take(from_numpy(run)).values) for run in runs]), words


def _sorted_codes(values: pa.StringArray) -> tuple[Ints, pa.StringArray]:
    """The distinct values in order, and for each value its place among them."""
    codes, distinct = codes_of(pa.chunked_array([values]))
    order = pc.array_sort_indices(distinct)
    ranks = np.empty(len(order), np.int32)
    ranks[to_numpy(order)] = np.arange(len(order))
    return ranks[codes], distinct.take(order)


def _commonest(groups: Ints, counts: Ints, group_count: int) -> Ints:
    """For each group, the member with the highest count."""
    best = np.zeros(group_count, np.int64)
    np.maximum.at(best, groups, counts << 32 | np.arange(len(counts)))
    return best & 0xFFFFFFFF


def _mask(values: pa.BooleanArray) -> Mask:
    return to_numpy(values.cast(pa.uint8())).astype(np.bool_)
