"""A query's terms with their weights on both sides."""

import math
from collections.abc import Mapping

import numpy as np

from docindex.analysis.analyzer import STOP_MARK
from docindex.engine.snapshot import Snapshot
from docindex.engine.term_lists import keep, term_lists
from docindex.search.accumulate import WeightedList
from docindex.search.impacts import Impacts
from docindex.search.rankings import Ranking


def weigh(snapshot: Snapshot, ranking: Ranking, counts: Mapping[str, int]) -> list[WeightedList]:
    """The terms that some document has, each with its query weight and its documents' weights."""
    documents, weigh_term = snapshot.layout.count, ranking.query_weight
    lists = impacts_of(snapshot, ranking, counts)
    weights = [weigh_term(counts[term], frequency, documents) for frequency, term, _ in lists]
    length = math.hypot(*weights) if ranking.is_cosine else 1
    return [(term, weight / length, impacts) for weight, (_, term, impacts) in zip(weights, lists, strict=True)]


def impacts_of(snapshot: Snapshot, ranking: Ranking, terms: Mapping[str, object]) -> list[tuple[int, str, Impacts]]:
    """Each term that some document has, with how many do, rarest first.

    Scores are summed in this order, which does not depend on segments, so even their rounding is that of a fresh index.
    """
    found = []
    for term, postings in term_lists(snapshot, terms).items():
        if frequency := len(postings.slots):
            if (impacts := postings.weighted.get(ranking.name)) is None:
                weights = ranking.document_weights(snapshot, postings.slots, postings.frequencies, term[0] == STOP_MARK)
                impacts = postings.weighted[ranking.name] = Impacts(postings.slots, weights.astype(np.float32))
                keep(snapshot, term, postings)
            found.append((frequency, term, impacts))
    found.sort()
    return found
