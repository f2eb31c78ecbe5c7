"""Many texts as one stream of term numbers, and their aliases."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docindex.analysis import identifiers
from docindex.analysis.analyzer import BREAK, MAX_WORD_LENGTH, STOP_MARK, Analyzer
from docindex.arrays import NO_INTS, Ints, Mask, parts_of, ranges, starts_of
from docindex.segments.arrow import codes_of, from_list, from_numpy, sorted_codes, to_numpy
from docindex.segments.pieces import Pieces, cut

_BYTES_AT_ONCE = 200_000
_WORDS_AT_ONCE = 10_000
_PIECES_AT_ONCE = 500_000
"""Arrow needs several times the size of a result while it gathers lists."""


class Aliases(NamedTuple):
    """Each occurrence of an alias in some texts."""

    terms: pa.StringArray
    texts: Ints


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
    extra_offsets: Ints
    """Terms that share an offset in the stream with another: the first character of each pair."""
    aliases: Aliases


def tokenize(texts: list[str], languages: Ints, analyzer: Analyzer) -> Tokens:
    """`languages` says which of the analyser's variants each text is for."""
    pieces = cut(texts, analyzer)
    aliases = _aliases(pieces, languages, analyzer)
    stream, words = _word_stream(pieces, analyzer)
    del pieces
    bounds = [1, len(words)]
    if len(analyzer.variants) > 1:
        language_at = languages[np.cumsum(stream == 0) - 1] * (stream != 0)
        stream, words, bounds = _by_language(stream, words, language_at, len(analyzer.variants))
        bounds[0] = 1
    pairs, words = _with_first_characters(words, analyzer)
    bounds[-1] = len(words)  # Every language gives a lone character the same term.
    of_words = _terms(words, bounds, [variant.terms for variant in analyzer.variants])
    term_of_word, terms = sorted_codes([from_list([BREAK]), *of_words])
    extra_terms = extra_offsets = NO_INTS
    if len(pairs):
        extra_of_word = np.zeros(len(words), np.int32)
        extra_of_word[pairs] = term_of_word[-len(pairs) :]
        extra_offsets = np.flatnonzero(extra_of_word[stream])
        extra_terms = extra_of_word[stream[extra_offsets]]
    counts = np.zeros(len(words), np.int64)
    np.add.at(counts, stream, 1)
    commonest = from_numpy(_commonest(term_of_word, counts, len(terms)))
    shown = pc.utf8_slice_codeunits(words.take(commonest), 0, MAX_WORD_LENGTH)
    return Tokens(terms.to_pylist(), shown.to_pylist(), term_of_word[stream], extra_terms, extra_offsets, aliases)


def _by_language(
    stream: Ints, words: pa.StringArray, languages: Ints, count: int
) -> tuple[Ints, pa.StringArray, list[int]]:
    """The stream and its words, with a word once for each language that has it; and where each language's start."""
    keys = stream + len(words) * languages.astype(np.int64)
    is_used = np.zeros(count * len(words), np.bool_)
    is_used[keys] = True
    numbers = starts_of(is_used).astype(np.int32)
    return numbers[keys], words.take(from_numpy(np.flatnonzero(is_used) % len(words))), numbers[:: len(words)].tolist()


def _terms(
    words: pa.StringArray, bounds: list[int], makers: list[Callable[[list[str]], list[str]]]
) -> Iterator[pa.StringArray]:
    """The terms of the words between each two bounds, by the function for their language, some at a time."""
    for (first, end), make_terms in zip(pairwise(bounds), makers, strict=True):
        for start in range(first, end, _WORDS_AT_ONCE):
            yield from_list(make_terms(words[start : min(start + _WORDS_AT_ONCE, end)].to_pylist()))


def _aliases(pieces: Pieces, languages: Ints, analyzer: Analyzer) -> Aliases:
    codes, compounds = codes_of(pieces.compounds)
    alias_codes, written = codes_of([from_list(["", *identifiers.aliases_of_each(compounds.to_pylist())])])
    edges = np.flatnonzero(alias_codes == 0)
    counts = (np.diff(edges) - 1)[codes]
    if not counts.any():
        return Aliases(from_list([]), NO_INTS)
    stream, texts = alias_codes[ranges(edges[codes] + 1, counts)], pieces.compound_texts.repeat(counts)
    stream, written, bounds = _by_language(stream, written, languages[texts], len(analyzer.variants))
    terms = pa.concat_arrays(list(_terms(written, bounds, [variant.alias_terms for variant in analyzer.variants])))
    is_content = ~_mask(pc.starts_with(terms, STOP_MARK))[stream]
    return Aliases(terms.take(from_numpy(stream[is_content])), texts[is_content])


def _word_stream(pieces: Pieces, analyzer: Analyzer) -> tuple[Ints, pa.StringArray]:
    """Replace each piece by its words. Word 0 is the break."""
    # A piece of ASCII letters and digits is its own word, which spares most the analyser.
    distinct = pieces.distinct
    is_word = _mask(pc.ascii_is_alnum(distinct))
    is_word[0] = True
    others = np.flatnonzero(~is_word)
    others = others[np.argsort(_mask(pc.string_is_ascii(distinct))[others], kind="stable")]  # ASCII alone is quicker.
    their_words = _analyse(distinct.take(from_numpy(others)), analyzer)
    simple = np.flatnonzero(is_word)
    parts = [from_list([BREAK]), distinct.take(from_numpy(simple[1:])), *their_words, from_list([BREAK])]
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
