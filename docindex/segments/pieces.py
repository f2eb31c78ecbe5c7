"""Cutting many texts into pieces at ASCII separators, so that the analyser sees each distinct piece only once.

A compound is a run of pieces, as it is written, that may have aliases. An empty piece and an empty compound stand
before those of each text.
"""

import string
from functools import cache
from typing import NamedTuple

import numpy as np

from docindex.analysis.analyzer import Analyzer
from docindex.arrays import parts_of
from docindex.segments.kernels import Bytes, Int32s, Int64s, kernel
from docindex.segments.strings import StringTable

_CHUNK_CHARACTERS = 1 << 20

# What a byte may be, as bits. That of a capital is the bit that makes it small.
_LETTER, _DIGIT, _NUMBER_MARK, _SMALL, _JOINT, _CAPITAL, _HYPHEN, _END = (1 << bit for bit in range(8))
_UNDERSCORE = ord("_")


class Pieces(NamedTuple):
    """The pieces or the compounds of some texts, each as its number in the table."""

    numbers: Int32s
    table: StringTable


def cut(texts: list[str], analyzer: Analyzer, pieces: StringTable, compounds: StringTable) -> tuple[Pieces, Int32s]:
    """The texts' pieces, with small ASCII letters, and the numbers of their compounds. Both tables grow."""
    kinds = _kinds(analyzer.separators, analyzer.number_marks)
    of_pieces, of_compounds = [], [np.empty(0, np.int32)]
    for first, end in parts_of(np.fromiter(map(len, texts), np.int64, len(texts)), _CHUNK_CHARACTERS):
        # The spaces let the kernels look at the neighbours of any byte. The last zero byte starts no text.
        written = np.frombuffer(bytearray(1).join([b"  ", *map(str.encode, texts[first:end]), b" "]), np.uint8)
        size = len(written)
        letters, starts, ends = np.zeros(size, np.uint8), np.empty(size, np.int64), np.empty(size, np.int64)
        count = _find_pieces(size, written, kinds, letters, starts)
        of_pieces.append(pieces.add_from(letters, starts[: count - 1]))
        if analyzer.has_aliases:
            count = _find_compounds(size, written, kinds, letters, starts, ends)
            written[ends[:count]] = 0
            of_compounds.append(compounds.add_from(written, starts[: count - 1]))
    return Pieces(np.concatenate(of_pieces), pieces.so_far()), np.concatenate(of_compounds)


@cache
def _kinds(separators: bytes, number_marks: bytes) -> Bytes:
    members = {
        _LETTER: set(range(1, 256)) - set(separators + number_marks),
        _DIGIT: [*string.digits.encode(), *range(128, 256)],  # Any character beyond ASCII may be a digit.
        _NUMBER_MARK: number_marks,
        _SMALL: string.ascii_lowercase.encode(),
        _JOINT: b"._",
        _CAPITAL: string.ascii_uppercase.encode(),
        _HYPHEN: b"-\x90\xad",  # The last bytes of U+2010 and U+00AD.
        _END: b"\0\n\r",
    }
    return np.array([sum(kind for kind in members if byte in members[kind]) for byte in range(256)], np.uint8)


@kernel
def _find_pieces(size: int, written: Bytes, kinds: Bytes, letters: Bytes, starts: Int64s) -> int:
    """Copy the pieces to `letters`, with zeros between them, and count them. The loop has no branch."""
    count = was_inside = 0
    for at in range(2, size - 1):
        byte = written[at]
        kind = kinds[byte]
        is_between_digits = kinds[written[at - 1]] & kinds[written[at + 1]] & _DIGIT
        is_inside = kind & (_LETTER | is_between_digits * (_NUMBER_MARK // _DIGIT)) != 0
        letters[at] = (byte | kind & _CAPITAL) * is_inside
        starts[count] = at
        count += (is_inside > was_inside) | (byte == 0)
        was_inside = is_inside
    return count


@kernel
def _find_compounds(size: int, written: Bytes, kinds: Bytes, letters: Bytes, starts: Int64s, ends: Int64s) -> int:
    """A sign of an alias takes in the piece that it is in, or the two that it is between. Returns the count."""
    count = end = 0
    for at in range(2, size - 1):
        if not kinds[written[at]] & (_JOINT | _CAPITAL | _END) or at < end:
            continue
        if not written[at]:
            starts[count] = ends[count] = end = at
            count += 1
        elif _is_sign(written, kinds, letters, at):
            start = _start_of_piece(letters, at)
            if start > end:
                starts[count] = start
                count += 1
            ends[count - 1] = end = _end_of_piece(written, letters, at)
    return count


def _is_sign(written: Bytes, kinds: Bytes, letters: Bytes, at: int) -> bool:
    """Whether this is a joint, a capital inside a word, or an end of a line that may break a word.

    These take in all that `analysis.identifiers` makes aliases of, and a little more.
    """
    before, kind, after = kinds[written[at - 1]], kinds[written[at]], kinds[written[at + 1]]
    if kind & _END:
        return bool(before & _HYPHEN and letters[at - 2])
    if kind & _JOINT:
        return bool(letters[at - 1] and (letters[at + 1] or written[at + 1] == _UNDERSCORE))
    return bool(letters[at - 1] and (before | after) & _SMALL)


def _start_of_piece(letters: Bytes, at: int) -> int:
    """Of the piece that is at this offset, or else before it."""
    while not letters[at]:
        at -= 1
    while letters[at - 1]:
        at -= 1
    return at


def _end_of_piece(written: Bytes, letters: Bytes, at: int) -> int:
    """Of the piece that is at this offset, or else after it in the same text."""
    while written[at] and not letters[at]:
        at += 1
    while letters[at]:
        at += 1
    return at
