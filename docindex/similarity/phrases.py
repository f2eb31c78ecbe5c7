"""Phrases as terms: runs of two or three adjacent words, found from their positions. A stop word ends a run."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from docindex.analysis.analyzer import STOP_MARK
from docindex.analysis.scripts import is_unspaced
from docindex.arrays import Ints, Mask, from_gaps, run_starts, starts_of
from docindex.errors import InputError
from docindex.fields import FIRST_WORD_TERM
from docindex.segments.postings import Postings

MAX_NGRAMS = 3
_BITS = 63 // MAX_NGRAMS
MAX_WORDS = (1 << _BITS) - 1
"""A phrase's key is one integer, with a digit from 1 to this for each of its words."""


class Phrases(NamedTuple):
    """A posting for each phrase and document that has it, by phrase and then by document."""

    keys: Ints
    documents: Ints
    frequencies: Ints

    def distinct(self) -> tuple[Ints, Ints]:
        """Each key once, and where its postings start."""
        firsts = np.flatnonzero(run_starts(self.keys))
        return self.keys[firsts], np.append(firsts, len(self.keys))


def is_content(terms: list[str]) -> Mask:
    """Which of these sorted terms are neither stop words nor fields."""
    content = np.ones(len(terms), np.bool_)
    content[: bisect_left(terms, FIRST_WORD_TERM)] = False
    content[bisect_left(terms, STOP_MARK) : bisect_left(terms, chr(ord(STOP_MARK) + 1))] = False
    return content


def check_ngrams(ngrams: int) -> int:
    if ngrams not in range(1, MAX_NGRAMS + 1):
        raise InputError(f"ngrams is {ngrams!r}. Choose from 1 (single words) to {MAX_NGRAMS}.")
    return int(ngrams)


def phrase_digits(words: list[str]) -> Ints:
    """Each word's digit in the keys. A lone Chinese or Thai character shares its position with a pair, and gets 0."""
    if len(words) > MAX_WORDS:
        raise InputError(f"Phrases cannot be counted among over {MAX_WORDS:,} words. Raise the minimum frequency.")
    joins = np.array([len(word) > 1 or not is_unspaced(word) for word in words], np.bool_)
    return np.arange(1, len(words) + 1) * joins


def find_phrases(digits: Ints, documents: Ints, frequencies: Ints, position_gaps: Ints, ngrams: int) -> Phrases:
    """The phrases of 2 to `ngrams` words, given the word's digit, the document and the frequency of each posting."""
    positions = from_gaps(position_gaps, starts_of(frequencies))
    occurrences = np.repeat(documents.astype(np.int64), frequencies) << 32 | positions
    digits = np.repeat(digits, frequencies)
    order = np.argsort(occurrences)
    order = order[digits[order] > 0]
    occurrences, digits = occurrences[order], digits[order]

    found, owners, keys = [], [], digits
    for extra in range(1, ngrams):
        keys = keys[:-1] << _BITS | digits[extra:]
        adjacent = np.flatnonzero(occurrences[extra:] - occurrences[:-extra] == extra)
        found.append(keys[adjacent])
        owners.append(occurrences[adjacent] >> 32)
    return _count(np.concatenate(found), np.concatenate(owners))


def spell(keys: Ints, words: list[str]) -> list[str]:
    """The words of each phrase, with spaces between them."""
    digits = (keys[:, None] >> _BITS * np.arange(MAX_NGRAMS)[::-1]) & MAX_WORDS
    return [" ".join([words[digit - 1] for digit in phrase if digit]) for phrase in digits.tolist()]


def with_phrases(postings: Postings, ngrams: int) -> Postings:
    """The lists of all terms but stop words and fields, then those of their phrases. Only the words are sorted."""
    words = postings.where(np.repeat(is_content(postings.terms), postings.document_frequencies))
    if ngrams == 1:
        return words
    assert words.position_gaps is not None
    digits = np.repeat(phrase_digits(words.terms), words.document_frequencies)
    phrases = find_phrases(digits, words.documents, words.frequencies, words.position_gaps, ngrams)
    keys, starts = phrases.distinct()
    return Postings(
        words.terms + spell(keys, words.terms),
        np.concatenate([words.starts[:-1], words.starts[-1] + starts]),
        np.concatenate([words.documents, phrases.documents]),
        np.concatenate([words.frequencies, phrases.frequencies]),
        None,
    )


def _count(keys: Ints, documents: Ints) -> Phrases:
    order = np.argsort(keys, kind="stable")  # Each key's documents are ascending already.
    keys, documents = keys[order], documents[order]
    firsts = np.flatnonzero(run_starts(keys) | run_starts(documents))
    return Phrases(keys[firsts], documents[firsts], np.diff(firsts, append=len(keys)))
