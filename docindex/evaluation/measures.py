"""The measures of one query's ranking, as trec_eval defines them."""

import math
from collections.abc import Iterable, Mapping

from docindex.results import Hit

DEPTH = 1_000
"""How many hits of a query are judged, as at TREC."""

MEASURES = ("ndcg@10", "map", "mrr", "recall@100")


def measure(hits: Iterable[Hit], grades: Mapping[str, int]) -> dict[str, float]:
    """A document is relevant if its grade is above 0, and its grade is its gain."""
    gains = [max(grades.get(id_, 0), 0) for id_ in _in_trec_order(hits)]
    ranks = [rank for rank, gain in enumerate(gains, 1) if gain]
    if not ranks:
        return dict.fromkeys(MEASURES, 0.0)
    ideal = sorted((grade for grade in grades.values() if grade > 0), reverse=True)
    return {
        "ndcg@10": _discounted(gains[:10]) / _discounted(ideal[:10]),
        "map": sum(found / rank for found, rank in enumerate(ranks, 1)) / len(ideal),
        "mrr": 1 / ranks[0],
        "recall@100": sum(rank <= 100 for rank in ranks) / len(ideal),
    }


def _in_trec_order(hits: Iterable[Hit]) -> list[str]:
    """Ties go to the greater id, so that the order of adding earns nothing. An id in two sources counts once."""
    return list(dict.fromkeys(id_ for _, id_ in sorted([(hit.score, hit.id) for hit in hits], reverse=True)))


def _discounted(gains: list[int]) -> float:
    return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains, 1))
