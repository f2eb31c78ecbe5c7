"""What a fit is asked for."""

from dataclasses import asdict, dataclass, field
from numbers import Integral
from typing import Any, Self

from docindex.clusters.algorithm.phrases import check_ngrams
from docindex.clusters.algorithm.vocabulary import Limits
from docindex.errors import InputError

MAX_K = 1_000
_MAX_TERMS = 100_000
_MAX_CELLS = 15_000_000


@dataclass(frozen=True, slots=True)
class Recipe:
    k: int | None = None
    """None leaves the choice to the fit."""
    seed: int = 0
    ngrams: int = 1
    limits: Limits = field(default_factory=Limits)

    @classmethod
    def of(cls, k: Any, seed: Any, ngrams: Any, min_df: Any, max_df: Any) -> Self:
        """From the API's arguments."""
        if k != "auto" and not (isinstance(k, Integral) and 1 <= int(k) <= MAX_K):
            raise InputError(f'Cannot make {k!r} clusters. Choose k from 1 to {MAX_K:,}, or "auto".')
        if not (isinstance(seed, Integral) and 0 <= int(seed) < 2**31):
            raise InputError(f"The seed is {seed!r}. Choose one from 0 to {2**31 - 1}.")
        return cls(None if k == "auto" else int(k), int(seed), check_ngrams(ngrams), Limits.of(min_df, max_df))

    @property
    def max_terms(self) -> int:
        """How many of the commonest terms to keep. The centroids of a fit are a dense matrix of terms by clusters."""
        return min(_MAX_TERMS, _MAX_CELLS // (self.k or 1))

    @property
    def options(self) -> dict[str, Any]:
        """As `of` takes them."""
        return {"k": self.k or "auto", "seed": self.seed, "ngrams": self.ngrams, **asdict(self.limits)}
