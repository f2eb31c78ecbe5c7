"""Which documents a fit starts from, and why there may be too few."""

from collections.abc import Iterator

import numpy as np

from docindex.arrays import Ints
from docindex.clusters.algorithm.kmeans import choose_k
from docindex.clusters.algorithm.recipe import Recipe
from docindex.clusters.algorithm.vectors import Vectors
from docindex.errors import InputError

_WHOLE_DOCUMENTS = 50_000
_SAMPLE_DOCUMENTS = 12_000
_BATCH_DOCUMENTS = 40_000
_SAMPLE_WORDS = 5_000_000


def choose_sample(vectors: Vectors, shuffled: Ints, lengths: Ints, recipe: Recipe) -> tuple[Ints, int]:
    """The documents to fit, at least k of which differ, and k."""
    if not len(shuffled):
        raise InputError(
            "No term is within the limits on document frequency, so there is nothing to cluster by. "
            "Lower the minimum or raise the maximum."
            if vectors.has_words
            else "The documents are empty or have only stop words, so there is nothing to cluster by."
        )
    check_count(recipe.k, len(shuffled), " with words to cluster by")
    wanted = len(shuffled) if len(shuffled) <= _WHOLE_DOCUMENTS else _SAMPLE_DOCUMENTS
    sample = _affordable(shuffled, lengths, wanted, recipe.k or 10)
    distinct = len(np.unique(vectors.fingerprints[sample]))
    if distinct < (recipe.k or 2):  # Copies have crowded the others out.
        firsts = np.unique(vectors.fingerprints[shuffled], return_index=True)[1]
        sample = shuffled[np.sort(firsts)[: len(sample)]]
        distinct = len(sample)
        _check_variety(recipe.k, len(shuffled), distinct)
    return sample, recipe.k or choose_k(vectors.take(sample), distinct, recipe.seed)


def _affordable(rows: Ints, lengths: Ints, wanted: int, k: int) -> Ints:
    """The first so many, or fewer if they are long, but enough for k clusters."""
    fitting = int(np.cumsum(lengths[rows[:wanted]]).searchsorted(_SAMPLE_WORDS)) + 1
    return rows[: max(min(fitting, wanted), 50 * k)]


def batches(shuffled: Ints, lengths: Ints, k: int) -> Iterator[Ints]:
    """Without end, each the documents that were used longest ago."""
    while True:
        yield (batch := _affordable(shuffled[::-1], lengths, _BATCH_DOCUMENTS, k))
        shuffled = np.roll(shuffled, len(batch))


def check_count(k: int | None, documents: int, which: str) -> None:
    if documents < (k or 2):
        wanted, advice = (f"{k:,} clusters", "Ask for fewer") if k else ("clusters", "Add more documents")
        raise InputError(f"Cannot make {wanted} of {documents:,} document{'s' * (documents != 1)}{which}. {advice}.")


def _check_variety(k: int | None, documents: int, distinct: int) -> None:
    if distinct == 1 and k != 1:
        raise InputError(f"All {documents:,} documents are identical in their terms, so they cannot be told apart.")
    if k and distinct < k:
        raise InputError(
            f"Cannot make {k:,} clusters: only {distinct:,} of the {documents:,} documents differ in their terms, "
            "and the rest are identical to those. Ask for fewer."
        )
