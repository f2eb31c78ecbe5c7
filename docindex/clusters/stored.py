"""A stored clustering: its clusters, their sizes, labels and members, and where a new text would go."""

from collections.abc import Iterator
from copy import deepcopy
from functools import cached_property
from itertools import chain
from typing import NamedTuple, Self

import msgspec
import numpy as np

from docindex.arrays import Ints, Mask
from docindex.clusters.algorithm.centroids import UNASSIGNED
from docindex.clusters.assignment import nearest_clusters
from docindex.clusters.labels.current import current_label, current_terms, label_among
from docindex.clusters.labels.wording import TOP_TERMS
from docindex.clusters.results import Cluster, ClusterDetails, Clustering, Clusters, Member, NearestCluster
from docindex.documents import Batch
from docindex.engine.caches import per_commit
from docindex.engine.membership import OUTSIDE, Membership, check_cluster, clusterings_of, find_clustering, membership
from docindex.engine.snapshot import Snapshot
from docindex.errors import InputError
from docindex.formats.values import clean_text
from docindex.results import WeightedTerm
from docindex.search.highlighting import Matcher
from docindex.search.hits import best_passages, detailed_hits
from docindex.search.snippets import Snippets
from docindex.segments.invert import invert
from docindex.store import clusters
from docindex.store.clusters import ClusteringRow
from docindex.store.documents import DocumentRow

MAX_NAME_LENGTH = 200
_MARKED_TERMS = 10
_SAME_SCORE = 1e-6
_OPENING = 100


class MemberCounts(NamedTuple):
    """Each list has an item for each cluster and a last one, at the index UNASSIGNED, for the documents in none."""

    sizes: list[int]
    added: list[int]
    poor: list[int]

    @classmethod
    def of(cls, snapshot: Snapshot, row: ClusteringRow, members: Membership) -> Self:
        assigned, scores = members
        later = slice(snapshot.numbers().searchsorted(row.last_number, "right"), None)
        groups = assigned, assigned[later], assigned[later][scores[later] < row.poor_score]
        counts = (np.bincount(group - OUTSIDE, minlength=row.clusters - OUTSIDE).tolist() for group in groups)
        return cls(*([*in_clusters, unassigned] for _, unassigned, *in_clusters in counts))


class StoredClustering:
    """A clustering as one snapshot has it. Whatever it reads is cached until the next commit."""

    def __init__(self, snapshot: Snapshot, name: str) -> None:
        self.snapshot = snapshot
        self.row = find_clustering(snapshot, name)

    def label(self, cluster: int) -> str:
        return current_label(self.snapshot, self.row.name, cluster)

    def labels(self, numbers: list[int], wanted: Mask) -> dict[int, str]:
        """These clusters' labels, in the words of their members in the wanted slots."""
        partly_hidden = set(np.unique(self.membership.clusters[~wanted]).tolist())
        return {
            n: label_among(self.snapshot, self.row.name, n, wanted) if n in partly_hidden else self.label(n)
            for n in [check_cluster(self.row, number) for number in numbers]
        }

    def terms(self, cluster: int, n: int) -> list[WeightedTerm]:
        return current_terms(self.snapshot, self.row.name, cluster, min(n, TOP_TERMS))[:] if n else []

    @cached_property
    def membership(self) -> Membership:
        return membership(self.snapshot, self.row.name)

    def clusters(self, terms: int, counts: MemberCounts | None = None) -> Clusters:
        """Each cluster with its best `terms`. A caller that has the counts saves reading every assignment."""
        sizes, added, poor = counts = counts or _member_counts(self.snapshot, self.row.name)
        found = Clusters(
            Cluster(n, sizes[n], self.label(n), self.terms(n, terms), added[n], poor[n])
            for n in range(self.row.clusters)
        )
        found.clustering = self.summary(counts)
        return found

    def summary(self, counts: MemberCounts | None = None) -> Clustering:
        row, (sizes, added, poor) = self.row, counts or _member_counts(self.snapshot, self.row.name)
        totals = row.clusters, sum(sizes[:UNASSIGNED]), sizes[UNASSIGNED], sum(added), sum(poor)
        is_open = row.is_open(clusterings_of(self.snapshot).values())
        return Clustering(row.name, *totals, row.fitted_at, is_open, **deepcopy(row.options))

    def members(self, cluster: int | None, wanted: Mask, full: bool) -> list[Member]:
        """The members in the wanted slots, in the order of adding. Labels use only the words of these members."""
        assigned, scores = self.membership
        is_member = assigned != OUTSIDE if cluster is None else assigned == check_cluster(self.row, cluster)
        slots = np.flatnonzero(wanted & is_member)
        labels = self.labels([n for n in np.unique(assigned[slots]).tolist() if n != UNASSIGNED], wanted)
        found, decode, rows = [], msgspec.json.decode, self._rows(slots, full)
        for row, number, score in zip(rows, assigned[slots].tolist(), scores[slots].tolist(), strict=True):
            own, label = (None, None) if number == UNASSIGNED else (number, labels[number])
            text = row.text if full else None
            found.append(Member(row.id, row.source, own, label, score, row.title, row.link, decode(row.fields), text))
        return found

    def details(self, cluster: int, n: int, terms: int, full: bool) -> ClusterDetails:
        cluster, analyzer = check_cluster(self.row, cluster), self.snapshot.analyzer
        slots = np.flatnonzero(self.membership.clusters == cluster)
        marked = reversed(self.terms(cluster, _MARKED_TERMS))
        weights = {
            term: one.weight for one in marked for own in analyzer.variants for term in own.terms(own.words(one.term))
        }
        snippets, best = Snippets(Matcher(analyzer, weights, ())), self._most_typical(slots, n)
        passages, scores = best_passages(self.snapshot, best, weights), self.membership.scores[best].tolist()
        hits = list(detailed_hits(self.snapshot, passages, scores, snippets, full))
        return ClusterDetails(cluster, len(slots), self.label(cluster), self.terms(cluster, terms), hits)

    def assign(self, text: str) -> NearestCluster:
        segment = invert(Batch("", [""], [clean_text(text)], [None], [{}], [None], [None]), self.snapshot.analyzer)
        nearest, scores = nearest_clusters(self.snapshot.session, self.row, segment.by_document(), 1)
        cluster, score = nearest.item(), scores.item()
        if cluster == UNASSIGNED:
            return NearestCluster(None, None, 0.0, True)
        return NearestCluster(cluster, self.label(cluster), score, score < self.row.poor_score)

    def rename(self, cluster: int, label: str) -> None:
        label = check_name("label", label)
        clusters.write_label(self.snapshot.session, self.row.id, check_cluster(self.row, cluster), label)

    def drop(self) -> None:
        clusters.delete_clustering(self.snapshot.session, self.row.id)

    def _most_typical(self, slots: Ints, n: int) -> Ints:
        """The n slots that score highest. Copies and revisions would show one text many times, so they come last."""
        slots = slots[np.argsort(-self.membership.scores[slots], kind="stable")]
        ties = np.diff(self.membership.scores[slots], prepend=2) > -_SAME_SCORE
        slots = slots[np.argsort(ties, kind="stable")[: 2 * n]]
        first_with: dict[str, int] = {}
        repeats = [
            first_with.setdefault(row.text[:_OPENING], at) != at for at, row in enumerate(self._rows(slots, True))
        ]
        return slots[np.argsort(repeats, kind="stable")[:n]]

    def _rows(self, slots: Ints, text: bool) -> Iterator[DocumentRow]:
        return chain.from_iterable(self.snapshot.row_batches(slots, text))


@per_commit
def _member_counts(snapshot: Snapshot, name: str) -> MemberCounts:
    return MemberCounts.of(snapshot, find_clustering(snapshot, name), membership(snapshot, name))


def check_name(what: str, text: object) -> str:
    """Refuse a clustering's name or a cluster's label that is not one short line of text."""
    is_text = isinstance(text, str) and not any(letter < " " or "\ud800" <= letter <= "\udfff" for letter in text)
    if not (is_text and str(text).strip() and len(str(text)) <= MAX_NAME_LENGTH):
        raise InputError(f"A {what} must be one line of text, of 1 to {MAX_NAME_LENGTH} characters.")
    return str(text)
