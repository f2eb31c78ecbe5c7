"""Which terms a clustering knows, and what they weigh."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Self

import numpy as np

from docindex.analysis.analyzer import STOP_MARK
from docindex.arrays import Floats, Ints, Mask
from docindex.errors import InputError
from docindex.fields import FIRST_WORD_TERM

MAX_NGRAMS = 3


@dataclass(frozen=True, slots=True)
class Limits:
    """How many documents a term must and may be in. As in scikit-learn, an int is a count and a float is a share."""

    min_df: int | float | None = None
    max_df: int | float = 1.0

    @classmethod
    def of(cls, min_df: object, max_df: object) -> Self:
        """From the API's arguments."""
        return cls(None if min_df is None else _check_limit("minimum", min_df), _check_limit("maximum", max_df))

    def bounds(self, documents: int) -> tuple[int, int]:
        """The lowest and the highest count allowed among so many documents."""
        high = math.floor(_count(self.max_df, documents))
        if self.min_df is None:
            # A word in one document links it to no other, but a tiny collection has little else to go by.
            return max(1, min(high, 1 if documents < 100 else max(2, documents // 100_000))), high
        return max(1, math.ceil(_count(self.min_df, documents))), high

    def checked_bounds(self, documents: int) -> tuple[int, int]:
        low, high = self.bounds(documents)
        if low > high and documents:
            raise InputError(
                f"No term can be in at least {low:,} and at most {high:,} of {documents:,} documents. "
                "Lower the minimum document frequency or raise the maximum."
            )
        return low, high


def idf(document_frequencies: Ints, documents: int) -> Floats:
    """As `tfidf` ranking and scikit-learn have it."""
    return (1 + np.log((documents + 1) / (document_frequencies + 1))).astype(np.float32)


def lengths_of(known_squares: Floats, unknown_squares: Floats, documents: int) -> Floats:
    """The length of each document's vector, from the sums of its squared weights with idf and without.

    Words outside the vocabulary count as the rarest do, so that a text that is mostly new is near no centroid.
    """
    rarest = idf(np.array([1]), documents)
    lengths: Floats = np.sqrt(known_squares + unknown_squares.clip(min=0) * rarest**2)
    return lengths


def is_content(terms: list[str]) -> Mask:
    """Which of these sorted terms are neither stop words nor fields."""
    content = np.ones(len(terms), np.bool_)
    content[: bisect_left(terms, FIRST_WORD_TERM)] = False
    content[bisect_left(terms, STOP_MARK) : bisect_left(terms, chr(ord(STOP_MARK) + 1))] = False
    return content


def is_telling(word: str) -> bool:
    """A lone letter or digit is mostly an initial or the mark of a list, and says nothing of a theme."""
    return len(word) > 1 or not word.isascii()


def commonest(document_frequencies: Ints, count: int) -> Ints:
    """The places of the `count` highest frequencies, in order. Ties go to the earlier."""
    if len(document_frequencies) <= count:
        return np.arange(len(document_frequencies))
    return np.sort(np.argsort(-document_frequencies, kind="stable")[:count])


def _check_limit(name: str, limit: object) -> int | float:
    if isinstance(limit, Integral):
        if int(limit) >= 0:
            return int(limit)
    elif isinstance(limit, Real) and 0 <= float(limit) <= 1:
        return float(limit)
    raise InputError(f"The {name} document frequency is {limit!r}. Give a count such as 5, or a share such as 0.05.")


def _count(limit: float, documents: int) -> float:
    return limit * documents if isinstance(limit, float) else limit
