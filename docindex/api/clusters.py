"""The `cluster` commands. Each imports what does its work, which a query has no use for."""

import os
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Unpack

from docindex.api.base import Area, FilterOptions, check_count
from docindex.engine.clusterings import check_cluster, clusterings_of, find_clustering
from docindex.engine.snapshot import Snapshot
from docindex.errors import InputError
from docindex.results import Progress
from docindex.search.filters import DEFAULT_CLUSTERING, Filters, Names, eligible
from docindex.store import clusters

if TYPE_CHECKING:
    from docindex.clusters.results import ClusterDetails, Clustering, ClusterMap, Clusters, Member, Placement
    from docindex.clusters.stored import Stored


class ReadingClusters(Area):
    def cluster_list(self, *, name: str = DEFAULT_CLUSTERING, terms: int = 10, by: str | None = None) -> "Clusters":
        """Each cluster's size, label and top terms. `by` is a field to count by, or a date field and `:month`."""
        with self._access.reading() as snapshot:
            stored = _stored(snapshot, name)
            found = stored.clusters(check_count("terms", terms))
            if by is not None:
                from docindex.clusters.breakdown import break_down

                for cluster, shares in zip(found, break_down(stored, by).shares, strict=True):
                    cluster.by = shares
            return found

    def cluster_show(
        self, cluster: int, n: int = 5, *, name: str = DEFAULT_CLUSTERING, terms: int = 10, full: bool = False
    ) -> "ClusterDetails":
        """One cluster, with its `n` most typical documents."""
        from docindex.clusters.members import details

        with self._access.reading() as snapshot:
            return details(_stored(snapshot, name), cluster, check_count("n", n), check_count("terms", terms), full)

    def cluster_members(
        self,
        cluster: int | None = None,
        *,
        name: str = DEFAULT_CLUSTERING,
        where: Names = None,
        source: Names = None,
        full: bool = False,
    ) -> "list[Member]":
        """Every document of the clustering, or of one cluster. One that is in no cluster has None for it."""
        from docindex.clusters.members import members

        with self._access.reading() as snapshot:
            return members(_stored(snapshot, name), cluster, eligible(snapshot, Filters.of(where, source)), full)

    def cluster_assign(self, text: str, *, name: str = DEFAULT_CLUSTERING) -> "Placement":
        """The cluster that a document with this text would join. Nothing is stored."""
        from docindex.clusters.members import place_text

        if not isinstance(text, str):
            raise InputError(f"The text must be a str, not {type(text).__name__}.")
        with self._access.reading() as snapshot:
            return place_text(_stored(snapshot, name), text)

    def cluster_runs(self) -> "list[Clustering]":
        """The stored clusterings, oldest first."""
        with self._access.reading() as snapshot:
            return [_stored(snapshot, name).summary() for name in clusterings_of(snapshot)]

    def cluster_map(self, *, name: str = DEFAULT_CLUSTERING) -> "ClusterMap":
        """Where to draw each cluster, and a sample of about 1,500 documents."""
        from docindex.clusters.mapping import map_of

        with self._access.reading() as snapshot:
            return snapshot.remember((map_of, name), lambda: map_of(_stored(snapshot, name)))

    def cluster_plot(
        self, path: str | os.PathLike[str], *, name: str = DEFAULT_CLUSTERING, by: str | None = None
    ) -> str:
        """Draw the map in a PNG, SVG or PDF file, or with `by` each cluster's share of each value.

        Returns the characters that came out as boxes, because no installed font has them.
        """
        from docindex.clusters.pictures import plot

        with self._access.reading() as snapshot:
            return plot(_stored(snapshot, name), path, by)


class ChangingClusters(Area):
    def cluster_fit(
        self,
        k: int | str = "auto",
        *,
        name: str = DEFAULT_CLUSTERING,
        seed: int = 0,
        ngrams: int = 1,
        min_df: int | float | None = None,
        max_df: int | float = 1.0,
        terms: int = 10,
        executor: Executor | None = None,
        progress: Progress | None = None,
        **filters: Unpack[FilterOptions],
    ) -> "Clusters":
        """Cluster the documents that pass the filters, and store the result in the place of any with that name.

        `min_df` and `max_df` are counts if int and shares if float. Passes over all documents run on `executor`.
        Other writers go on meanwhile, and what they add is placed when the clustering is stored.
        """
        from docindex.clusters.algorithm.recipe import Recipe
        from docindex.clusters.fitting import draft_clustering, store_clustering
        from docindex.clusters.stored import check_name

        name, terms = check_name("name", name), check_count("terms", terms)
        recipe = Recipe.of(k=k, seed=seed, ngrams=ngrams, min_df=min_df, max_df=max_df)
        with self._access.reading() as snapshot:
            draft = draft_clustering(snapshot, name, recipe, Filters.of(**filters), executor, progress)
        with self._access.writing() as transaction:
            draft.check_premises(transaction.snapshot())
            with transaction.step():
                assigned, unplaced = store_clustering(transaction.snapshot(), draft)
            stored = _stored(transaction.snapshot(), name)
            stored.membership = assigned
            found = stored.clusters(terms)
        found.unplaced_labels = unplaced
        return found

    def cluster_rename(self, cluster: int, label: str, *, name: str = DEFAULT_CLUSTERING) -> None:
        """Give a cluster a label of your own, which a refit hands on to the cluster that continues it."""
        from docindex.clusters.stored import check_name

        label = check_name("label", label)
        with self._access.writing() as transaction:
            row = find_clustering(transaction.snapshot(), name)
            clusters.write_label(transaction.session, row.id, check_cluster(row, cluster), label)

    def cluster_drop(self, name: str = DEFAULT_CLUSTERING) -> None:
        """Remove a clustering. Its documents stay."""
        with self._access.writing() as transaction:
            clusters.delete_clustering(transaction.session, find_clustering(transaction.snapshot(), name).id)


def _stored(snapshot: Snapshot, name: str) -> "Stored":
    from docindex.clusters.stored import Stored

    return Stored(snapshot, name)
