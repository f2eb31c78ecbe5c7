"""`--expand`: take the best hits as relevant, and add to the query what they have in common."""

from collections import Counter

from docindex.analysis.analyzer import STOP_MARK
from docindex.results import WeightedTerm
from docindex.search.searcher import Search
from docindex.search.weights import impacts_of, weigh

DOCUMENTS = 5
TERMS = 20
SHARE = 0.4
"""Of the expanded query's weight, how much comes from the hits."""


def expand(search: Search) -> list[WeightedTerm]:
    """Change the search's weights, and return the words that were added."""
    snapshot, ranking = search.snapshot, search.ranking
    slots, scores = search.best(DOCUMENTS)
    if not slots or search.lists[0][0][0] == STOP_MARK:
        return []
    shares: dict[str, float] = {}
    for row, score in zip(snapshot.rows(slots, text=True), scores, strict=True):
        terms = snapshot.view.analysis.analyzer.weighted_terms(f"{row.title or ''}\n{row.text}")
        for term, count in Counter(terms).items():
            shares[term] = shares.get(term, 0) + score * count / len(terms)
    weighted = weigh(snapshot, ranking, dict.fromkeys(shares, 1))
    best = sorted(((shares[term] * weight, term) for term, weight, _ in weighted), reverse=True)[:TERMS]
    own = {term: weight for term, weight, _ in search.lists}
    scale = SHARE * sum(own.values()) / sum(weight for weight, _ in best)
    weights = {term: (1 - SHARE) * weight for term, weight in own.items()}
    for weight, term in best:
        weights[term] = weights.get(term, 0) + scale * weight
    search.lists = [(term, weights[term], impacts) for _, term, impacts in impacts_of(snapshot, ranking, weights)]
    added = [term for _, term in best if term not in own]
    return [WeightedTerm(word, weights[term]) for word, term in zip(snapshot.words(added), added, strict=True)]
