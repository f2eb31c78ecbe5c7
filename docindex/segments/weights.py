"""Term weights, and their sums by document."""

from bisect import bisect_left

import numpy as np

from docindex.analysis.analyzer import STOP_MARK
from docindex.arrays import Floats, Ints
from docindex.segments.postings import Postings

_SMALL_LOG_WEIGHTS = np.append(0, 1 + np.log(np.arange(1, 256)))


def smooth_idf(document_frequencies: Ints | Floats | int, documents: int) -> Floats:
    """The inverse document frequency of `tfidf` ranking and of clusters, which is also scikit-learn's."""
    return 1 + np.log((documents + 1) / np.add(document_frequencies, 1.0))


def log_weights(frequencies: Ints) -> Floats:
    """1 + ln tf, and 0 for a tf of 0."""
    if frequencies.dtype == np.uint8 or frequencies.max(initial=0) < len(_SMALL_LOG_WEIGHTS):
        return _SMALL_LOG_WEIGHTS.take(frequencies)
    return np.where(frequencies > 0, 1 + np.log(frequencies.clip(min=1), dtype=np.float64), 0)


def stop_words_among(terms: list[str]) -> tuple[int, int]:
    """Where the terms of stop words start and end among sorted terms."""
    return bisect_left(terms, STOP_MARK), bisect_left(terms, chr(ord(STOP_MARK) + 1))


def sum_by_document(postings: Postings, values: Floats, sums: Floats) -> Floats:
    """Add each posting's value to its document's sum: in the second row for stop words, and in the first for others."""
    first, last = (postings.starts[term] for term in stop_words_among(postings.terms))
    for row, part in ((0, slice(first)), (1, slice(first, last)), (0, slice(last, None))):
        if len(documents := postings.documents[part]):
            np.add.at(sums[row], documents, values[part])
    return sums


def without_and_with_stop_words(sums: Floats) -> tuple[Floats, Floats]:
    """The two totals of `sum_by_document`'s rows. A document that has only stop words counts them in both."""
    return np.where(sums[0] > 0, sums[0], sums[1]), sums[0] + sums[1]
