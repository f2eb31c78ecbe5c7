"""Fitting a clustering from one snapshot, with no lock held, and storing it against whatever the index is by then."""

import os
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

import numpy as np

from docindex.arrays import Ints, Mask
from docindex.clusters.algorithm.centroids import rounded
from docindex.clusters.algorithm.fit import fit
from docindex.clusters.algorithm.options import FitOptions
from docindex.clusters.assignment import NewDocuments, compare
from docindex.clusters.inheritance import Inheritance, inherit
from docindex.clusters.keys import with_keys
from docindex.clusters.labels.sample import Sample, choose_sample, ignored_terms
from docindex.clusters.labels.terms import Description, describe
from docindex.clusters.notices import add_losses
from docindex.clusters.results import Clusters
from docindex.clusters.stored import StoredClustering, check_name
from docindex.documents import Batch
from docindex.engine.access import Access
from docindex.engine.membership import (
    OTHER,
    OTHER_KEY,
    Membership,
    clusterings_of,
    clusters_of,
    find_cluster,
    find_clustering,
    spread,
)
from docindex.engine.rebuild import invert_stored
from docindex.engine.snapshot import Snapshot
from docindex.errors import ConflictError, InputError
from docindex.results import Progress
from docindex.search.filters import eligible
from docindex.search.request import Filters
from docindex.segments.columns import Column
from docindex.segments.invert import invert
from docindex.store import clusters
from docindex.store.clusters import Assignments, ClusteringRow, ClusterRow
from docindex.store.state import new_token

_CHARACTERS = 5_000_000
"""About how much text is read in order to describe the clusters."""


@dataclass(frozen=True, slots=True)
class _Draft:
    """A clustering that is ready to store, but for its id."""

    row: ClusteringRow
    descriptions: list[Description]
    centroids: tuple[list[str], list[float], list[str]]
    assignments: Assignments
    settings_token: int
    parent: ClusteringRow | None

    def check_still_valid(self, snapshot: Snapshot) -> None:
        if snapshot.analysis.token != self.settings_token:
            raise ConflictError("The index was rebuilt during this fit. Run it again.")
        if self.parent and self.parent not in clusterings_of(snapshot).values():
            raise ConflictError(
                f'The clustering "{self.parent.name}" was replaced or corrected during this fit. Run it again.'
            )


def fit_clustering(
    access: Access,
    name: str,
    options: FitOptions,
    filters: Filters,
    terms: int,
    executor: Executor | None,
    progress: Progress | None,
) -> Clusters:
    pool = nullcontext(executor) if executor else ThreadPoolExecutor(os.cpu_count())
    with access.reading() as snapshot, pool as workers:
        draft = _draft(snapshot, check_name("name", name), options, filters, workers, progress)
    with access.writing() as transaction:
        draft.check_still_valid(transaction.snapshot())
        members, inherited = _store(transaction.snapshot(), draft)
        found = StoredClustering(transaction.snapshot(), name, members=members).clusters(terms)
    return add_losses(found, inherited.unplaced_labels, inherited.lost_corrections)


def _draft(
    snapshot: Snapshot, name: str, options: FitOptions, filters: Filters, executor: Executor, progress: Progress | None
) -> _Draft:
    analysis, chosen = snapshot.analysis, _choose_documents(snapshot, name, filters)
    analyzer, slots = analysis.analyzer, np.flatnonzero(chosen)
    lengths = snapshot.column(Column.LENGTHS)[slots].astype(np.int64)
    if options.ignore is None and (old := clusterings_of(snapshot).get(name)):
        options = replace(options, ignore=tuple(old.options.get("ignore", ())))
    screen = partial(ignored_terms, snapshot, slots, options.ignore or ())
    found = fit(snapshot.content_postings(chosen, options.ngrams > 1), lengths, options, executor, progress, screen)
    sizes, shown = np.bincount(found.labels[found.shuffled]), choose_sample(found.shuffled, found.labels, lengths)
    texts = Sample.read(snapshot, slots[shown], _CHARACTERS, options.ignore or ())
    descriptions = describe(texts, found.labels[shown], sizes, options.limits, analyzer)

    parent = None if filters.cluster is None else find_clustering(snapshot, filters.clustering)
    arguments = options.as_arguments() | _filter_options(snapshot, filters)
    now = datetime.now(UTC).isoformat(timespec="seconds")
    counts = len(sizes), len(slots), snapshot.numbers().item(-1)
    parent_id, (least, poor) = parent.id if parent else None, found.calibration
    row = ClusteringRow(0, new_token(), name, now, *counts, poor, parent_id, arguments, least, False)
    assignments = Assignments(snapshot.numbers()[slots], found.labels, rounded(found.scores))
    return _Draft(row, descriptions, found.centroids.encode(), assignments, analysis.token, parent)


def _store(snapshot: Snapshot, draft: _Draft) -> tuple[Membership, Inheritance]:
    """Store the draft instead of any clustering with its name, and assign the documents that came during the fit.

    Returns the membership, which would take long to read back, and what it took over from that clustering.
    """
    session, known = snapshot.session, clusterings_of(snapshot)
    row = draft.row._replace(id=1 + max((other.id for other in known.values()), default=0))
    clusters.write_centroids(session, row.id, *draft.centroids)
    late = invert_stored(session, snapshot.analyzer, after=row.last_number)
    parts = [draft.assignments.where(snapshot.slots_of(draft.assignments.numbers)[1])]
    parts += [NewDocuments(session, segment).assignments(row, {}) for segment in late]
    assignments = Assignments(*map(np.concatenate, zip(*parts, strict=True)))

    inherited, before = Inheritance({n: ClusterRow(one.label, False) for n, one in enumerate(draft.descriptions)}), {}
    if old := known.get(row.name):
        inherited, before = inherit(snapshot, old, inherited.named, assignments), clusters_of(snapshot, old.name)
        clusters.delete_clustering(session, old.id)
        _repeat_moves(snapshot, row, assignments, inherited.moved, inherited.moved_to)
    row, terms = (
        row._replace(is_altered=bool(len(inherited.moved))),
        dict(enumerate(d.terms for d in draft.descriptions)),
    )
    clusters.write_clustering(session, row, with_keys(inherited.named, terms, before), terms)
    clusters.write_assignments(session, row.id, assignments)
    return spread(assignments, snapshot.numbers()), inherited


def _repeat_moves(snapshot: Snapshot, row: ClusteringRow, assignments: Assignments, numbers: Ints, to: Ints) -> None:
    """Change the assignments of the documents with these numbers, and store that they were moved."""
    at = assignments.numbers.searchsorted(numbers)
    assignments.clusters[at] = to
    for rows in snapshot.row_batches(snapshot.slots_of(numbers)[0], text=True) if len(numbers) else ():
        own, unread = assignments.numbers.searchsorted([one.number for one in rows]), list[Any]([None] * len(rows))
        ids, texts, titles = [one.id for one in rows], [one.text for one in rows], [one.title for one in rows]
        postings = invert(Batch("", ids, texts, titles, [{}] * len(rows), unread, unread), snapshot.analyzer)
        cosines = compare(snapshot.session, row, postings.by_document(), assignments.clusters[own])
        assignments.scores[own] = cosines.to_own
    clusters.write_moves(snapshot.session, row.id, numbers.tolist())


def _choose_documents(snapshot: Snapshot, name: str, filters: Filters) -> Mask:
    if not snapshot.layout.count:
        raise InputError("The index is empty, so there is nothing to cluster. Add documents first.")
    if filters.within:
        raise InputError("A clustering is shared, so it has no bounds. Give those filters beside the others.")
    if filters.cluster is not None and filters.clustering == name:
        raise InputError(f'This would replace "{name}" with one of its own clusters. Give the new one another --name.')
    chosen = eligible(snapshot, filters)
    if not chosen.any():
        raise InputError("No document passes the filters, so there is nothing to cluster.")
    return chosen


def _filter_options(snapshot: Snapshot, filters: Filters) -> dict[str, Any]:
    within = {}
    if filters.cluster is not None:
        cluster = find_cluster(snapshot, filters.clustering, filters.cluster)
        within = {"cluster": OTHER_KEY if cluster == OTHER else cluster, "clustering": filters.clustering}
    any_of = {"any_of": _storable(filters.any_of)} if filters.any_of else {}
    return {"where": _storable(filters.where), "source": filters.source, **within, **any_of}


def _storable(comparisons: tuple[str, ...]) -> list[str]:
    return [text.encode(errors="replace").decode() for text in comparisons]  # A lone surrogate cannot be stored.
