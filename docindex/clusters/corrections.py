"""Merging clusters, splitting one and moving documents. Each is one commit, worked out under the write lock."""

from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np

from docindex.arrays import Ints
from docindex.clusters.algorithm.fit import fit
from docindex.clusters.algorithm.options import MAX_K, FitOptions
from docindex.clusters.inheritance import is_most
from docindex.clusters.labels.describing import top_terms
from docindex.clusters.labels.sample import ignored_terms
from docindex.clusters.labels.wording import label_of
from docindex.clusters.notices import add_losses
from docindex.clusters.recentring import Arrangement, moved_slots, options_of, recentre, would_join
from docindex.clusters.results import Clusters
from docindex.clusters.stored import StoredClustering
from docindex.engine.membership import (
    OTHER,
    OUTSIDE,
    clusterings_of,
    clusters_of,
    find_cluster,
    find_clustering,
    membership,
)
from docindex.engine.names import Name, find_documents, keys_of
from docindex.engine.transaction import Transaction
from docindex.errors import InputError
from docindex.phrasing import plural
from docindex.search.request import ClusterName
from docindex.segments.columns import Column
from docindex.similarity.limits import FrequencyLimits
from docindex.store import clusters
from docindex.store.clusters import ClusterRow

_SAMPLE_OF_A_PART = 100


class Correction:
    """One correction of a clustering. It checks everything before it writes anything."""

    def __init__(self, transaction: Transaction, name: str, terms: int) -> None:
        self._transaction, self._shown_terms = transaction, terms
        self._snapshot = snapshot = transaction.snapshot()
        self._row = find_clustering(snapshot, name)
        self._clusters, self._is_moved = membership(snapshot, name).clusters.copy(), moved_slots(snapshot, self._row)
        self._named = dict(clusters_of(snapshot, name))

    def merge(self, given: Iterable[ClusterName | Iterable[ClusterName]]) -> Clusters:
        """The first cluster takes in the others, with their keys, and keeps the first label that a person gave."""
        lists = (one if isinstance(one, Iterable) and not isinstance(one, str) else [one] for one in given)
        numbers = list(dict.fromkeys(self._find(one) for some in lists for one in some))
        if OTHER in numbers:
            raise InputError("Other is no cluster, and cannot be merged. Use `docindex cluster move` or `split`.")
        if len(numbers) < 2:
            raise InputError("A merge takes two or more different clusters.")
        parts = {key: sample for number in numbers for key, sample in self._parts_of(number).items()}
        rows = [self._named.pop(number) for number in numbers]
        label, *unplaced = dict.fromkeys(row.label for row in rows if row.renamed) or [""]
        self._named[numbers[0]] = ClusterRow(label, bool(label), rows[0].key, parts)
        self._clusters[np.isin(self._clusters, numbers)] = numbers[0]
        self._close_children(numbers)
        return add_losses(self._store({numbers[0]}), unplaced)

    def split(self, given: ClusterName, k: int | str) -> Clusters:
        """The largest part keeps the number. It keeps the key and a given label too if it is most of the whole."""
        cluster = self._find(given)
        slots = np.flatnonzero(self._clusters == cluster)
        parts = self._fit_within(cluster, slots, k)
        old, unused = self._named.get(cluster), max(self._named) + 1
        numbers = ([cluster] * bool(old) + list(range(unused, unused + MAX_K)))[: parts.max() + 1]
        self._named |= dict.fromkeys(numbers, ClusterRow("", False, is_from_split=True))
        if len(self._named) > MAX_K:
            raise InputError(f"That would make {len(self._named):,} clusters, and the limit is {MAX_K:,}.")
        self._clusters[slots] = np.where(parts >= 0, np.take(numbers, parts), cluster)
        is_continued = is_most((self._clusters == cluster).sum(), np.asarray(len(slots)))
        if old and is_continued:
            self._named[cluster] = old._replace(parts={}, is_from_split=True)
        self._close_children([cluster] if old else [])
        return add_losses(self._store(set(numbers)), [old.label] if old and old.renamed and not is_continued else [])

    def move(self, names: Iterable[Name] | Name, to: ClusterName) -> Clusters:
        cluster, numbers = self._find(to), [row.number for row in find_documents(self._snapshot, names)]
        slots = self._snapshot.slots_of(np.array(numbers, np.int64))[0]
        if not len(slots):
            raise InputError("Name the documents to move.")
        if len(outside := slots[self._clusters[slots] == OUTSIDE]):
            document = "/".join(keys_of(self._snapshot, outside[:1].tolist())[0])
            raise InputError(f'"{document}" is not in the clustering "{self._row.name}", whose filters leave it out.')
        changed = {cluster, *self._clusters[slots].tolist()} - {OTHER}
        self._clusters[slots], self._is_moved[slots] = cluster, True
        return self._store(changed)

    def _find(self, given: ClusterName) -> int:
        return find_cluster(self._snapshot, self._row.name, given)

    def _parts_of(self, cluster: int) -> Mapping[str, list[int]]:
        """Each key of the cluster with some of its documents, by which a refit can tell whether a merge holds."""
        row, numbers = self._named[cluster], self._snapshot.numbers()[self._clusters == cluster]
        return row.parts or {row.key: numbers[:: 1 + len(numbers) // _SAMPLE_OF_A_PART].tolist()}

    def _fit_within(self, cluster: int, slots: Ints, k: int | str) -> Ints:
        """The part of each document in these slots, with the largest part first. The fit's limits are for the whole."""
        snapshot, what = self._snapshot, "Other" if cluster == OTHER else f"cluster {cluster}"
        wanted, fewest = FitOptions.of(k, 0, 1, None, 1.0).k, 1 if cluster == OTHER else 2
        if wanted and wanted < fewest:
            raise InputError("A split makes two or more clusters. Choose a larger k.")
        if len(slots) < (wanted or 2):
            raise InputError(f"Cannot split {what} in {wanted or 2:,}: it has only {plural(len(slots), 'document')}.")
        options = replace(options_of(self._row), k=wanted, limits=FrequencyLimits())
        scan = snapshot.content_postings(self._clusters == cluster, options.ngrams > 1)
        screen = partial(ignored_terms, snapshot, slots, options.ignore or ())
        lengths = snapshot.column(Column.LENGTHS)[slots].astype(np.int64)
        with ThreadPoolExecutor(1) as executor:
            parts = fit(scan, lengths, options, executor, None, screen).labels
        if parts.max() + 1 < fewest:
            raise InputError(f"Cannot split {what}: its documents are too much alike.")
        return self._without_strays(slots, parts) if cluster == OTHER else parts

    def _without_strays(self, slots: Ints, parts: Ints) -> Ints:
        """Beside a new theme, Other has documents of no theme. Those get no part, and a part of only those goes."""
        assigned, kept = self._clusters.copy(), np.flatnonzero(parts >= 0)
        assigned[slots[kept]] = parts[kept] + max(self._named) + 1
        kept = kept[would_join(self._snapshot, self._row, assigned, slots[kept])]
        if not len(kept):
            raise InputError("Cannot split Other: its documents have too little in common to make a theme.")
        renumbered = np.full(len(slots), OTHER)
        renumbered[kept] = np.unique(parts[kept], return_inverse=True)[1]
        return renumbered

    def _close_children(self, numbers: list[int]) -> None:
        """A clustering of one of these clusters takes no more documents, since the cluster is no longer the same."""
        for row in clusterings_of(self._snapshot).values():
            if row.parent_id == self._row.id and row.options["cluster"] in numbers:
                clusters.close_clustering(self._snapshot.session, row.id)

    def _store(self, changed: set[int]) -> Clusters:
        """Describe the changed clusters anew, and store the whole."""
        snapshot, row, named = self._snapshot, self._row, self._named
        terms, fresh = clusters.read_terms(snapshot.session, row.id), top_terms(snapshot, row, self._clusters)
        for number in changed:
            terms[number] = fresh.get(number, [])
            if not named[number].renamed:
                named[number] = named[number]._replace(label=label_of(number, terms[number]))
        members = recentre(snapshot, row, Arrangement(self._clusters, self._is_moved, named, terms))
        return StoredClustering(self._transaction.snapshot(), row.name, members=members).clusters(self._shown_terms)
