"""The options of a fit."""

from dataclasses import asdict, dataclass, field
from numbers import Integral
from typing import Any, Self

from docindex.errors import InputError
from docindex.similarity.limits import FrequencyLimits
from docindex.similarity.phrases import check_ngrams

MAX_K = 1_000
_MAX_TERMS = 100_000
_MAX_CELLS = 15_000_000


@dataclass(frozen=True, slots=True)
class FitOptions:
    k: int | None = None
    """None leaves the choice to the fit."""
    seed: int = 0
    ngrams: int = 1
    limits: FrequencyLimits = field(default_factory=FrequencyLimits)

    @classmethod
    def of(cls, k: Any, seed: Any, ngrams: Any, min_df: Any, max_df: Any) -> Self:
        """Check the arguments that a user gave."""
        if k != "auto" and not (isinstance(k, Integral) and 1 <= int(k) <= MAX_K):
            raise InputError(f'Cannot make {k!r} clusters. Choose k from 1 to {MAX_K:,}, or "auto".')
        if not (isinstance(seed, Integral) and 0 <= int(seed) < 2**31):
            raise InputError(f"The seed is {seed!r}. Choose one from 0 to {2**31 - 1}.")
        return cls(None if k == "auto" else int(k), int(seed), check_ngrams(ngrams), FrequencyLimits.of(min_df, max_df))

    @property
    def max_terms(self) -> int:
        """How many of the commonest terms to keep. The centroids of a fit are a dense matrix of terms by clusters."""
        return min(_MAX_TERMS, _MAX_CELLS // (self.k or 1))

    def as_arguments(self) -> dict[str, Any]:
        """What `of` takes, which is what a clustering stores."""
        return {"k": self.k or "auto", "seed": self.seed, "ngrams": self.ngrams, **asdict(self.limits)}
