"""The options of a fit."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from numbers import Integral
from typing import Any, Self

from docindex.errors import InputError
from docindex.similarity.limits import FrequencyLimits
from docindex.similarity.phrases import check_ngrams

MAX_K = 1_000
_MAX_TERMS = 100_000
_MAX_CELLS = 15_000_000
_MAX_IGNORED = 10_000
_BETWEEN_WORDS = re.compile(r"\s|,(?!\d)")


@dataclass(frozen=True, slots=True)
class FitOptions:
    k: int | None = None
    """None leaves the choice to the fit."""
    seed: int = 0
    ngrams: int = 1
    limits: FrequencyLimits = field(default_factory=FrequencyLimits)
    ignore: tuple[str, ...] | None = None
    """Words to leave out. None leaves out those that the clustering which is replaced did."""

    @classmethod
    def of(cls, k: Any, seed: Any, ngrams: Any, min_df: Any, max_df: Any, ignore: Any = None) -> Self:
        """Check the arguments that a user gave."""
        if k != "auto" and not (isinstance(k, Integral) and 1 <= int(k) <= MAX_K):
            raise InputError(f'Cannot make {k!r} clusters. Choose k from 1 to {MAX_K:,}, or "auto".')
        if not (isinstance(seed, Integral) and 0 <= int(seed) < 2**31):
            raise InputError(f"The seed is {seed!r}. Choose one from 0 to {2**31 - 1}.")
        limits, words = FrequencyLimits.of(min_df, max_df), None if ignore is None else _check_words(ignore)
        return cls(None if k == "auto" else int(k), int(seed), check_ngrams(ngrams), limits, words)

    @property
    def max_terms(self) -> int:
        """How many of the commonest terms to keep. The centroids of a fit are a dense matrix of terms by clusters."""
        return min(_MAX_TERMS, _MAX_CELLS // (self.k or 1))

    def as_arguments(self) -> dict[str, Any]:
        """What `of` takes, which is what a clustering stores."""
        arguments = {"k": self.k or "auto", "seed": self.seed, "ngrams": self.ngrams, **asdict(self.limits)}
        return arguments | ({"ignore": list(self.ignore)} if self.ignore else {})


def _check_words(ignore: Any) -> tuple[str, ...]:
    """Each word once. A text may have several, with commas or spaces between them, or none."""
    texts = list(ignore) if isinstance(ignore, Iterable) and not isinstance(ignore, str) else [ignore]
    for text in texts:
        if not (isinstance(text, str) and "".join(text.split()).isprintable()):
            raise InputError(f"Cannot ignore {text!r}. Give a word, or a list of words.")
    words = tuple(dict.fromkeys(word for text in texts for word in _BETWEEN_WORDS.split(text) if word))
    if len(words) > _MAX_IGNORED:
        raise InputError(f"Cannot ignore {len(words):,} words. Give at most {_MAX_IGNORED:,}.")
    return words
