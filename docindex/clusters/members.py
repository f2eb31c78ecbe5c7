"""The documents of a clustering: all of them, the typical ones, and where a new text would go."""

import msgspec
import numpy as np

from docindex.arrays import Ints, Mask
from docindex.clusters.algorithm.centroids import UNASSIGNED
from docindex.clusters.placement import nearest_clusters, postings_of
from docindex.clusters.results import ClusterDetails, Member, Placement
from docindex.clusters.stored import Stored
from docindex.documents import Batch
from docindex.engine.membership import OUTSIDE, check_cluster
from docindex.formats.values import clean_text
from docindex.results import Hit, WeightedTerm
from docindex.search.hits import detailed_hit
from docindex.search.snippets import Snippets
from docindex.segments.invert import invert

_MARKED_TERMS = 10
_SAME_SCORE = 1e-6
_OPENING = 100


def members(stored: Stored, cluster: int | None, wanted: Mask, full: bool) -> list[Member]:
    """Those in the wanted slots, in the order in which they were added."""
    snapshot, (clusters, scores) = stored.snapshot, stored.membership
    kept = np.flatnonzero(
        wanted & (clusters != OUTSIDE if cluster is None else clusters == check_cluster(stored.row, cluster))
    )
    rows = (row for batch in snapshot.row_batches(kept, text=full) for row in batch)
    found, decode = [], msgspec.json.decode
    for row, number, score in zip(rows, clusters[kept].tolist(), scores[kept].tolist(), strict=True):
        own, label = (None, None) if number == UNASSIGNED else (number, stored.labels[number])
        text = row.text if full else None
        found.append(Member(row.id, row.source, own, label, score, row.title, row.link, decode(row.fields), text))
    return found


def details(stored: Stored, cluster: int, n: int, terms: int, full: bool) -> ClusterDetails:
    cluster = check_cluster(stored.row, cluster)
    own, top_terms = np.flatnonzero(stored.membership.clusters == cluster), stored.terms.get(cluster, [])
    hits = _hits(stored, _typical(stored, own, n), top_terms[:_MARKED_TERMS], full)
    return ClusterDetails(cluster, len(own), stored.labels[cluster], top_terms[:terms], hits)


def _hits(stored: Stored, best: Ints, terms: list[WeightedTerm], full: bool) -> list[Hit]:
    snapshot, scores = stored.snapshot, stored.membership.scores
    analyzer = snapshot.analyzer
    weights = {term: one.weight for one in reversed(terms) for term in analyzer.terms(analyzer.words(one.term))}
    snippets = Snippets(analyzer, weights)
    rows = (row for batch in snapshot.row_batches(best, text=True) for row in batch)
    return [detailed_hit(row, score, snippets, full) for row, score in zip(rows, scores[best].tolist(), strict=True)]


def place_text(stored: Stored, text: str) -> Placement:
    snapshot = stored.snapshot
    segment = invert(Batch("", [""], [clean_text(text)], [None], [{}], [None], [None]), snapshot.analyzer)
    labels, scores = nearest_clusters(snapshot.session, stored.row, postings_of(segment), 1)
    if (cluster := labels.item()) == UNASSIGNED:
        return Placement(None, None, 0.0, True)
    return Placement(cluster, stored.labels[cluster], scores.item(), scores.item() < stored.row.poor_score)


def _typical(stored: Stored, slots: Ints, n: int) -> Ints:
    """The n that score highest. Copies and revisions would show one text many times, so they come last."""
    slots = slots[np.argsort(-stored.membership.scores[slots], kind="stable")]
    ties = np.diff(stored.membership.scores[slots], prepend=2) > -_SAME_SCORE
    slots = slots[np.argsort(ties, kind="stable")[: 2 * n]]
    openings = [row.text[:_OPENING] for rows in stored.snapshot.row_batches(slots, text=True) for row in rows]
    first_with: dict[str, int] = {}
    repeats = [first_with.setdefault(opening, place) != place for place, opening in enumerate(openings)]
    return slots[np.argsort(repeats, kind="stable")[:n]]
