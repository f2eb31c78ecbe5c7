"""What a fit is asked for."""

from dataclasses import dataclass, field

from docindex.clustering.phrases import check_ngrams
from docindex.clustering.vocabulary import Limits
from docindex.errors import InputError

MAX_K = 1_000
"""The centroids of a fit are a dense matrix of terms by clusters."""


@dataclass(frozen=True, slots=True)
class Recipe:
    k: int | None = None
    """None leaves the choice to the fit."""
    seed: int = 0
    ngrams: int = 1
    limits: Limits = field(default_factory=Limits)

    def __post_init__(self) -> None:
        if self.k is not None and not 1 <= self.k <= MAX_K:
            raise InputError(f'Cannot make {self.k:,} clusters. Choose k from 1 to {MAX_K:,}, or "auto".')
        if not 0 <= self.seed < 2**31:
            raise InputError(f"The seed is {self.seed}. Choose one from 0 to {2**31 - 1}.")
        check_ngrams(self.ngrams)
