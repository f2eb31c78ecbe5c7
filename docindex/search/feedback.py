"""`--expand`: take the best hits as relevant, and move the query toward their centroid, as Rocchio did."""

import math
from collections import Counter, defaultdict

from docindex.analysis.analyzer import STOP_MARK
from docindex.documents import full_text
from docindex.engine.passages import read_passages
from docindex.engine.words import words_for
from docindex.results import WeightedTerm
from docindex.search.scoring import Eligible, WordScorer

DOCUMENTS = 10
TERMS = 30
SHARE = 0.5
"""Of the expanded query's weight, how much comes from the hits."""

OPENING = 20_000
"""How many characters stand for a hit that is a whole document."""


def expand(scorer: WordScorer, among: Eligible) -> list[WeightedTerm]:
    """Change the scorer's weights, and return the words that were added."""
    own = scorer.weights
    if all(term[0] == STOP_MARK for term in own) or not (centroid := _centroid(scorer, among)):
        return []
    best = sorted(centroid, key=lambda term: (-centroid[term], term))[:TERMS]
    scale = SHARE * sum(own.values()) / sum(centroid[term] for term in best)
    weights = {term: (1 - SHARE) * weight for term, weight in own.items()}
    weights |= {term: weights.get(term, 0) + scale * centroid[term] for term in best}
    scorer.reweigh(weights)
    added = [term for term in best if term not in own]
    return [
        WeightedTerm(word, weights[term])
        for word, term in zip(words_for(scorer.snapshot, added, scorer.visible(among)), added, strict=True)
    ]


def _centroid(scorer: WordScorer, among: Eligible) -> dict[str, float]:
    """The sum of the best hits' unit vectors of log tf times idf, each weighted by its score over its rank."""
    snapshot = scorer.snapshot
    units, scores = scorer.best(DOCUMENTS, among)
    if scorer.of_passages:
        texts = [full_text(found.row.title, found.passage.text) for found in read_passages(snapshot, units)]
    else:
        texts = [full_text(row.title, row.text[:OPENING]) for row in snapshot.rows(units, text=True)]
    counts = [Counter(snapshot.analyzer.weighted_terms(text)) for text in texts]
    once = {term: 1 for own in counts for term in own if term[0] != STOP_MARK}
    idf = WordScorer(snapshot, scorer.weighting, once, scorer.of_passages).weights
    centroid: dict[str, float] = defaultdict(float)
    for rank, (own, score) in enumerate(zip(counts, scores, strict=True), 1):
        vector = {term: (1 + math.log(count)) * idf[term] for term, count in own.items() if term in idf}
        length = math.hypot(*vector.values())
        for term, weight in vector.items():
            centroid[term] += score / rank * weight / length
    return centroid
