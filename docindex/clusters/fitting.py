"""Fitting a clustering from one snapshot, with no lock held, and storing it against whatever the index is by then."""

import os
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np

from docindex.arrays import Mask
from docindex.clusters import sample
from docindex.clusters.algorithm.centroids import rounded
from docindex.clusters.algorithm.fit import fit
from docindex.clusters.algorithm.recipe import Recipe
from docindex.clusters.placement import Newcomers
from docindex.clusters.results import Clusters
from docindex.clusters.stored import Stored, check_name, tally
from docindex.clusters.succession import hand_on
from docindex.clusters.terms import Theme, describe
from docindex.clusters.texts import texts_of
from docindex.engine.access import Access
from docindex.engine.membership import Membership, clusterings_of, find_clustering, spread
from docindex.engine.rebuild import invert_stored
from docindex.engine.snapshot import Snapshot
from docindex.errors import ConflictError, InputError
from docindex.results import Progress
from docindex.search.filters import eligible
from docindex.search.request import Filters
from docindex.segments.columns import Column
from docindex.store import clusters
from docindex.store.clusters import Assignments, ClusteringRow, ClusterRow
from docindex.store.state import new_token

_CHARACTERS = 5_000_000
"""About how much text is read in order to describe the clusters."""


@dataclass(frozen=True, slots=True)
class Draft:
    """A clustering that is ready to store, but for its id."""

    row: ClusteringRow
    themes: list[Theme]
    centroids: tuple[list[str], list[float], list[str]]
    assignments: Assignments
    settings_token: int
    parent: ClusteringRow | None

    def check_premises(self, snapshot: Snapshot) -> None:
        if snapshot.analysis.token != self.settings_token:
            raise ConflictError("The index was rebuilt during this fit. Run it again.")
        if self.parent and self.parent not in clusterings_of(snapshot).values():
            raise ConflictError(f'The clustering "{self.parent.name}" was replaced during this fit. Run it again.')


def fit_clustering(
    access: Access,
    name: str,
    recipe: Recipe,
    filters: Filters,
    terms: int,
    executor: Executor | None,
    progress: Progress | None,
) -> Clusters:
    with access.reading() as snapshot:
        draft = draft_clustering(snapshot, check_name("name", name), recipe, filters, executor, progress)
    with access.writing() as transaction:
        draft.check_premises(transaction.snapshot())
        assigned, unplaced = store_clustering(transaction.snapshot(), draft)
        stored = Stored(transaction.snapshot(), name)
        stored.tallies = tally(stored.snapshot, stored.row, assigned)
        found = stored.clusters(terms)
    found.unplaced_labels = unplaced
    return found


def draft_clustering(
    snapshot: Snapshot,
    name: str,
    recipe: Recipe,
    filters: Filters,
    executor: Executor | None,
    progress: Progress | None,
) -> Draft:
    analysis, chosen = snapshot.analysis, _choose_documents(snapshot, name, filters)
    analyzer, slots = analysis.analyzer, np.flatnonzero(chosen)
    lengths = snapshot.column(Column.LENGTHS)[slots].astype(np.int64)
    with nullcontext(executor) if executor else ThreadPoolExecutor(os.cpu_count()) as workers:
        found = fit(snapshot.content_postings(chosen, recipe.ngrams > 1), lengths, recipe, workers, progress)
    sizes, shown = np.bincount(found.labels[found.shuffled]), sample.choose(found.shuffled, found.labels, lengths)
    texts = sample.Sample.read(texts_of(snapshot, slots[shown], _CHARACTERS), analyzer)
    themes = describe(texts, found.labels[shown], sizes, recipe.limits, analyzer)

    parent = None if filters.cluster is None else find_clustering(snapshot, filters.clustering)
    options = recipe.options | _filter_options(filters)
    now = datetime.now(UTC).isoformat(timespec="seconds")
    counts = len(sizes), len(slots), snapshot.numbers().item(-1)
    row = ClusteringRow(0, new_token(), name, now, *counts, found.poor_score, parent.id if parent else None, options)
    assignments = Assignments(snapshot.numbers()[slots], found.labels, rounded(found.scores))
    return Draft(row, themes, found.centroids.encode(), assignments, analysis.token, parent)


def store_clustering(snapshot: Snapshot, draft: Draft) -> tuple[Membership, list[str]]:
    """Under the write lock, in the place of any with its name.

    Returns what was assigned, which would take long to read back, and the labels that could not be handed on.
    """
    session, known = snapshot.session, clusterings_of(snapshot)
    row = draft.row._replace(id=1 + max((other.id for other in known.values()), default=0))
    assignments = draft.assignments.where(snapshot.slots_of(draft.assignments.numbers)[1])
    named, unplaced = [ClusterRow(theme.label, False) for theme in draft.themes], list[str]()
    if old := known.get(row.name):
        named, unplaced = hand_on(session, old.id, named, assignments)
        clusters.delete_clustering(session, old.id)
    clusters.write_clustering(session, row, named, [theme.terms for theme in draft.themes])
    clusters.write_centroids(session, row.id, *draft.centroids)
    assignments = Assignments(*map(np.concatenate, zip(assignments, *_latecomers(snapshot, row), strict=True)))
    clusters.write_assignments(session, row.id, assignments)
    return spread(assignments, snapshot.numbers()), unplaced


def _choose_documents(snapshot: Snapshot, name: str, filters: Filters) -> Mask:
    if not snapshot.layout.count:
        raise InputError("The index is empty, so there is nothing to cluster. Add documents first.")
    if filters.cluster is not None and filters.clustering == name:
        raise InputError(f'This would replace "{name}" with one of its own clusters. Give the new one another --name.')
    chosen = eligible(snapshot, filters)
    if not chosen.any():
        raise InputError("No document passes the filters, so there is nothing to cluster.")
    return chosen


def _filter_options(filters: Filters) -> dict[str, Any]:
    within = {} if filters.cluster is None else {"cluster": int(filters.cluster), "clustering": filters.clustering}
    where = [text.encode(errors="replace").decode() for text in filters.where]  # As they are read, and storable.
    return {"where": where, "source": filters.source, **within}


def _latecomers(snapshot: Snapshot, row: ClusteringRow) -> Iterator[Assignments]:
    for documents in invert_stored(snapshot.session, snapshot.analyzer, after=row.last_number):
        yield Newcomers(snapshot.session, documents).assignments(row)
