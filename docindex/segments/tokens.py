"""Many texts as one stream of term numbers.

Texts are first cut into pieces at ASCII separators, so that the analyser sees each distinct piece only once.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docindex.analysis.analyzer import BREAK, MAX_WORD_LENGTH, Analyzer
from docindex.arrays import NO_INTS, Ints, Mask, parts_of, ranges, starts_of
from docindex.segments.arrow import codes_of, from_list, from_numpy, sorted_codes, to_numpy

_CHUNK_CHARACTERS = 1 << 20  # Small enough for a chunk's arrays to stay in the processor's cache.
_KEY_BYTES = 8
_KEY_MASKS = np.array([(1 << 8 * length) - 1 for length in range(_KEY_BYTES + 1)] + [0], np.uint64)
_SPACE = ord(" ")
_BYTES_AT_ONCE = 200_000
_WORDS_AT_ONCE = 10_000
_PIECES_AT_ONCE = 500_000
"""Arrow needs several times the size of a result while it gathers lists."""


@dataclass(frozen=True, slots=True)
class Pieces:
    """Texts as a run of codes into their distinct pieces. Code 0 is the empty piece, and stands before each text."""

    codes: Ints
    distinct: pa.StringArray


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


def tokenize(texts: list[str], analyzer: Analyzer) -> Tokens:
    stream, distinct_words = _word_stream(cut(texts, analyzer.separators), analyzer)
    pairs, words = _with_first_characters(distinct_words, analyzer)
    some_words = (words[start : start + _WORDS_AT_ONCE].to_pylist() for start in range(1, len(words), _WORDS_AT_ONCE))
    term_of_word, terms = sorted_codes([from_list([BREAK]), *map(from_list, map(analyzer.terms, some_words))])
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
    return Tokens(terms.to_pylist(), shown.to_pylist(), term_of_word[stream], extra_terms, extra_offsets)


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


def cut(texts: list[str], separators: bytes) -> Pieces:
    """Cut at the separators and lowercase ASCII letters.

    Most pieces fit in eight bytes. Those are told apart as integers, which is several times faster than as strings.
    """
    keys, long_pieces, long_indices = zip(*(_cut_chunk(chunk, separators) for chunk in _chunks(texts)), strict=True)
    codes, short = codes_of(list(map(from_numpy, keys)))
    long_codes, long = codes_of(long_pieces)
    chunk_starts = starts_of([len(chunk) for chunk in keys])
    indices = np.concatenate([indices + start for indices, start in zip(long_indices, chunk_starts, strict=False)])
    codes[indices] = long_codes + len(short)
    return Pieces(codes, pa.concat_arrays([_spell(short), long]))


def _chunks(texts: list[str]) -> Iterator[bytes]:
    """Runs of texts, each text after a break. Spaces at both ends let eight bytes be read from any piece."""
    for start, end in parts_of(np.fromiter(map(len, texts), np.int64, len(texts)), _CHUNK_CHARACTERS):
        yield f" {BREAK} ".encode().join([b"", *map(str.encode, texts[start:end])]) + b" " * _KEY_BYTES


def _cut_chunk(chunk: bytes, separators: bytes) -> tuple[Ints, pa.StringArray, Ints]:
    """A key for each piece, 0 for long ones; the long pieces; and their indices among all pieces."""
    data = chunk.translate(_table(separators))
    in_piece = np.frombuffer(data, np.uint8) != _SPACE
    edges = np.flatnonzero(in_piece[1:] != in_piece[:-1])
    edges += 1
    starts, lengths = edges[::2], edges[1::2] - edges[::2]
    eight_bytes_from = np.ndarray(len(data) - _KEY_BYTES, "<u8", data, strides=(1,))
    keys = eight_bytes_from[starts]
    keys &= _KEY_MASKS.take(lengths, mode="clip")
    long_indices = np.flatnonzero(lengths > _KEY_BYTES)
    return keys, _slices(data, edges, 2 * long_indices), long_indices


def _spell(keys: pa.UInt64Array) -> pa.StringArray:
    """The pieces that the keys were read from."""
    letters = np.frombuffer(keys.buffers()[1], np.uint8, len(keys) * _KEY_BYTES)
    used = letters != 0
    lengths = np.bitwise_count(used.view(np.uint64))
    return _slices(letters[used].tobytes(), starts_of(lengths), np.arange(len(keys)))


def _slices(data: bytes, edges: Ints, wanted: Ints) -> pa.StringArray:
    """For each wanted edge, the bytes from it to the next."""
    buffers = [None, pa.py_buffer(edges), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(edges) - 1, buffers).take(from_numpy(wanted))


@cache
def _table(separators: bytes) -> bytes:
    return bytes(_SPACE if byte in separators and byte != ord(BREAK) else byte for byte in range(256)).lower()
