"""A stored clustering: its clusters, their sizes, labels and members, and where a new text would go."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple, Self

import msgspec
import numpy as np

from docindex.arrays import Floats, Ints, Mask
from docindex.clusters.assignment import compare, place
from docindex.clusters.labels.current import current_label, current_terms, label_among, slots_with_stems, terms_among
from docindex.clusters.labels.wording import TOP_TERMS
from docindex.clusters.notices import warnings_of
from docindex.clusters.results import Cluster, ClusterDetails, Clustering, Clusters, Member, NearestCluster
from docindex.documents import Batch
from docindex.engine.caches import per_commit_bounded
from docindex.engine.membership import (
    OTHER,
    OTHER_KEY,
    OTHER_LABEL,
    OUTSIDE,
    Membership,
    clusterings_of,
    clusters_of,
    find_cluster,
    find_clustering,
    membership,
)
from docindex.engine.snapshot import Snapshot
from docindex.errors import InputError
from docindex.formats.values import clean_text
from docindex.results import WeightedTerm
from docindex.search.filters import eligible
from docindex.search.highlighting import Matcher
from docindex.search.hits import best_passages, detailed_hits
from docindex.search.request import ClusterName, Filters
from docindex.search.snippets import Snippets
from docindex.segments.columns import Column
from docindex.segments.invert import invert
from docindex.store import clusters
from docindex.store.clusters import ClusteringRow
from docindex.store.documents import DocumentRow

MAX_NAME_LENGTH = 200
_MARKED_TERMS = 10
_SAME_SCORE = 1e-6
_OPENING = 100
_NO_FILTERS = Filters()


class _Counts(NamedTuple):
    """Each list has an item for each cluster's number and a last one, at the index OTHER, for the documents in none."""

    sizes: list[int]
    added: list[int]
    poor: list[int]

    @classmethod
    def of(cls, snapshot: Snapshot, row: ClusteringRow, members: Membership) -> Self:
        (assigned, scores), width = members, max(clusters_of(snapshot, row.name), default=0) + 1
        later = slice(snapshot.numbers().searchsorted(row.last_number, "right"), None)
        groups = assigned, assigned[later], assigned[later][scores[later] < row.poor_score]
        counts = (np.bincount(group - OUTSIDE, minlength=width - OUTSIDE).tolist() for group in groups)
        return cls(*([*in_clusters, other] for _, other, *in_clusters in counts))


class StoredClustering:
    """A clustering as one snapshot has it. Whatever it reads is cached until the next commit.

    Under filters, it has only the members that pass, and shows only their words. A caller that has just stored the
    clustering gives its `members`, which saves reading every assignment.
    """

    def __init__(
        self, snapshot: Snapshot, name: str, filters: Filters = _NO_FILTERS, members: Membership | None = None
    ) -> None:
        self.snapshot, self.row = snapshot, find_clustering(snapshot, name)
        self.filters, self._given = _NO_FILTERS if filters.pass_all else filters, members
        self.passing: Mask = snapshot.live() if filters.pass_all else eligible(snapshot, filters)

    @cached_property
    def membership(self) -> Membership:
        assigned, scores = self._given or membership(self.snapshot, self.row.name)
        return Membership(assigned if self.filters.pass_all else np.where(self.passing, assigned, OUTSIDE), scores)

    def find(self, given: ClusterName) -> int:
        if self.filters.within:  # As a filter, a cluster that lies wholly outside the bounds is refused.
            eligible(self.snapshot, Filters(cluster=given, clustering=self.row.name, within=self.filters.within))
        return find_cluster(self.snapshot, self.row.name, given)

    def key(self, cluster: int) -> str:
        return OTHER_KEY if cluster == OTHER else clusters_of(self.snapshot, self.row.name)[cluster].key

    def label(self, cluster: int) -> str:
        if cluster == OTHER:
            return OTHER_LABEL
        if cluster in self._partly_hidden:
            return label_among(self.snapshot, self.row.name, cluster, self.passing)
        return current_label(self.snapshot, self.row.name, cluster)

    def labels(self, names: Iterable[ClusterName]) -> dict[ClusterName, str]:
        return {given: self.label(self.find(given)) for given in names}

    def terms(self, cluster: int, n: int) -> list[WeightedTerm]:
        if not n:
            return []
        if cluster == OTHER:
            return (_terms_of_other(self) if self._given else _cached_terms_of_other(*self._identity))[:n]
        if cluster in self._partly_hidden:
            return list(islice(terms_among(self.snapshot, self.row.name, cluster, self.passing), n))
        return current_terms(self.snapshot, self.row.name, cluster, min(n, TOP_TERMS))[:]

    def clusters(self, terms: int) -> Clusters:
        """Each cluster with its best `terms`. Under filters, those without a member that passes are left out."""
        sizes, numbers = self._counts.sizes, clusters_of(self.snapshot, self.row.name)
        found = Clusters(self._cluster(n, terms) for n in numbers if sizes[n] or self.filters.pass_all)
        found.clustering, found.other = self.summary(), self._cluster(OTHER, terms) if sizes[OTHER] else None
        found.warnings = list(warnings_of(found))
        return found

    def summary(self) -> Clustering:
        row, (sizes, added, poor) = self.row, self._counts
        totals = row.clusters, sum(sizes[:OTHER]), sizes[OTHER], sum(added), sum(poor)
        is_open = row.is_open(clusterings_of(self.snapshot).values())
        return Clustering(row.name, *totals, row.fitted_at, is_open, **deepcopy(row.options))

    def members(self, cluster: ClusterName | None, full: bool) -> list[Member]:
        """The members of one cluster or of all, in the order of adding."""
        assigned, scores = self.membership
        slots = np.flatnonzero(assigned != OUTSIDE if cluster is None else assigned == self.find(cluster))
        labels = {n: self.label(n) for n in np.unique(assigned[slots]).tolist()}
        found, decode, rows = [], msgspec.json.decode, self._rows(slots, full)
        for row, number, score in zip(rows, assigned[slots].tolist(), scores[slots].tolist(), strict=True):
            own, label, text = shown_number(number), labels[number], row.text if full else None
            found.append(Member(row.id, row.source, own, label, score, row.title, row.link, decode(row.fields), text))
        return found

    def details(self, given: ClusterName, n: int, terms: int, full: bool) -> ClusterDetails:
        cluster, analyzer = self.find(given), self.snapshot.analyzer
        slots = np.flatnonzero(self.membership.clusters == cluster)
        marked = self.terms(cluster, _MARKED_TERMS if n else 0)[::-1]
        weights = {
            term: one.weight for one in marked for own in analyzer.variants for term in own.terms(own.words(one.term))
        }
        best = self._without_repeats(self.by_typicality(given), n) if n else slots[:0]
        passages, scores = best_passages(self.snapshot, best, weights), self.membership.scores[best].tolist()
        hits = list(detailed_hits(self.snapshot, passages, scores, Snippets(Matcher(analyzer, weights, ())), full))
        description = self.label(cluster), self.terms(cluster, terms)
        return ClusterDetails(shown_number(cluster), len(slots), *description, hits, self.key(cluster))

    def by_typicality(self, given: ClusterName) -> Ints:
        """A cluster's slots, most typical first. Copies come last."""
        cluster, (assigned, scores) = self.find(given), self.membership
        scores = self._likeness(self.terms(OTHER, _MARKED_TERMS)) if cluster == OTHER else scores
        slots = np.flatnonzero(assigned == cluster)
        slots = slots[np.argsort(-scores[slots], kind="stable")]
        ties = np.diff(scores[slots], prepend=np.inf) > -_SAME_SCORE
        return slots[np.argsort(ties, kind="stable")]

    def assign(self, text: str) -> NearestCluster:
        segment = invert(Batch("", [""], [clean_text(text)], [None], [{}], [None], [None]), self.snapshot.analyzer)
        cosines = compare(self.snapshot.session, self.row, segment.by_document(), np.array([OUTSIDE]))
        nearest, scores = place(self.row, cosines, np.array([True]))
        cluster, score = nearest.item(), scores.item()
        return NearestCluster(shown_number(cluster), self.label(cluster), score, score < self.row.poor_score)

    def rename(self, given: ClusterName, label: str) -> None:
        label, cluster = check_name("label", label), self.find(given)
        if cluster == OTHER:
            raise InputError("Other is no cluster, and cannot be renamed. `docindex cluster split other` makes some.")
        clusters.write_label(self.snapshot.session, self.row.id, cluster, label)

    def drop(self) -> None:
        clusters.delete_clustering(self.snapshot.session, self.row.id)

    @property
    def _identity(self) -> tuple[Snapshot, str, Filters]:
        return self.snapshot, self.row.name, self.filters

    @cached_property
    def _counts(self) -> _Counts:
        return _Counts.of(self.snapshot, self.row, self.membership) if self._given else _cached_counts(*self._identity)

    @cached_property
    def _partly_hidden(self) -> set[int]:
        """The clusters that have a member which does not pass the filters."""
        if self.filters.pass_all:
            return set()
        return set(np.unique(membership(self.snapshot, self.row.name).clusters[~self.passing]).tolist())

    def _cluster(self, n: int, terms: int) -> Cluster:
        sizes, added, poor = self._counts
        return Cluster(
            shown_number(n), sizes[n], self.label(n), self.terms(n, terms), added[n], poor[n], key=self.key(n)
        )

    def _likeness(self, terms: list[WeightedTerm]) -> Floats:
        """How much of these terms each slot has for its length. Other has no centroid to score its documents by."""
        sums = np.zeros(self.snapshot.layout.slots)
        for term in terms:
            sums[slots_with_stems(self.snapshot, term.term)] += term.weight
        return np.asarray(sums / np.sqrt(self.snapshot.column(Column.LENGTHS) + 1.0))

    def _without_repeats(self, slots: Ints, n: int) -> Ints:
        """The first n slots. Revisions would show one text many times, so they come last."""
        slots = slots[: 2 * n]
        first_with: dict[str, int] = {}
        repeats = [
            first_with.setdefault(row.text[:_OPENING], at) != at for at, row in enumerate(self._rows(slots, True))
        ]
        return slots[np.argsort(repeats, kind="stable")[:n]]

    def _rows(self, slots: Ints, text: bool) -> Iterator[DocumentRow]:
        return chain.from_iterable(self.snapshot.row_batches(slots, text))


def shown_number(cluster: int) -> int | None:
    return None if cluster == OTHER else cluster


@per_commit_bounded(size_of=lambda counts: 100 * len(counts.sizes))
def _cached_counts(snapshot: Snapshot, name: str, filters: Filters) -> _Counts:
    stored = StoredClustering(snapshot, name, filters)
    return _Counts.of(snapshot, stored.row, stored.membership)


@per_commit_bounded(size_of=lambda terms: 200 * len(terms))
def _cached_terms_of_other(snapshot: Snapshot, name: str, filters: Filters) -> list[WeightedTerm]:
    return _terms_of_other(StoredClustering(snapshot, name, filters))


def _terms_of_other(stored: StoredClustering) -> list[WeightedTerm]:
    from docindex.clusters.labels.describing import terms_of_other  # With scipy, which is slow to import.

    return terms_of_other(stored.snapshot, stored.row, stored.membership.clusters)


def check_name(what: str, text: object) -> str:
    """Refuse a clustering's name or a cluster's label that is not one short line of text."""
    is_text = isinstance(text, str) and not any(letter < " " or "\ud800" <= letter <= "\udfff" for letter in text)
    if not (is_text and str(text).strip() and len(str(text)) <= MAX_NAME_LENGTH):
        raise InputError(f"A {what} must be one line of text, of 1 to {MAX_NAME_LENGTH} characters.")
    return str(text)
