"""`min_df` and `max_df`: how many documents a term must and may be in to get a column in a matrix."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Self

from docindex.errors import InputError


@dataclass(frozen=True, slots=True)
class FrequencyLimits:
    """As in scikit-learn, an int is a count and a float is a share."""

    min_df: int | float | None = None
    max_df: int | float = 1.0

    @classmethod
    def of(cls, min_df: object, max_df: object) -> Self:
        """Check the arguments that a user gave."""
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


def _check_limit(name: str, limit: object) -> int | float:
    if isinstance(limit, Integral):
        if int(limit) >= 0:
            return int(limit)
    elif isinstance(limit, Real) and 0 <= float(limit) <= 1:
        return float(limit)
    raise InputError(f"The {name} document frequency is {limit!r}. Give a count such as 5, or a share such as 0.05.")


def _count(limit: float, documents: int) -> float:
    return limit * documents if isinstance(limit, float) else limit
