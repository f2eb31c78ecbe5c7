"""Fitting a clustering from one snapshot, with no lock held, and storing it against whatever the index is by then."""

import os
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

import numpy as np

from docindex.arrays import Mask
from docindex.clusters.algorithm.centroids import rounded
from docindex.clusters.algorithm.fit import fit
from docindex.clusters.algorithm.options import FitOptions
from docindex.clusters.assignment import NewDocuments, filters_of
from docindex.clusters.labels.inheritance import inherit_labels
from docindex.clusters.labels.sample import Sample, choose_sample, ignored_terms
from docindex.clusters.labels.terms import Description, describe
from docindex.clusters.results import Clusters
from docindex.clusters.stored import MemberCounts, StoredClustering, check_name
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
            raise ConflictError(f'The clustering "{self.parent.name}" was replaced during this fit. Run it again.')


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
        members, left_over = _store(transaction.snapshot(), draft)
        stored = StoredClustering(transaction.snapshot(), name)
        found = stored.clusters(terms, MemberCounts.of(stored.snapshot, stored.row, members))
    found.unplaced_labels = left_over
    return found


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
    arguments = options.as_arguments() | _filter_options(filters)
    now = datetime.now(UTC).isoformat(timespec="seconds")
    counts = len(sizes), len(slots), snapshot.numbers().item(-1)
    row = ClusteringRow(0, new_token(), name, now, *counts, found.poor_score, parent.id if parent else None, arguments)
    assignments = Assignments(snapshot.numbers()[slots], found.labels, rounded(found.scores))
    return _Draft(row, descriptions, found.centroids.encode(), assignments, analysis.token, parent)


def _store(snapshot: Snapshot, draft: _Draft) -> tuple[Membership, list[str]]:
    """Store the draft instead of any clustering with its name, and assign the documents that came during the fit.

    Returns the membership, which would take long to read back, and the given labels that no cluster inherited.
    """
    session, known = snapshot.session, clusterings_of(snapshot)
    row = draft.row._replace(id=1 + max((other.id for other in known.values()), default=0))
    assignments = draft.assignments.where(snapshot.slots_of(draft.assignments.numbers)[1])
    named, left_over = [ClusterRow(one.label, False) for one in draft.descriptions], list[str]()
    if old := known.get(row.name):
        named, left_over = inherit_labels(session, old.id, named, assignments)
        clusters.delete_clustering(session, old.id)
    clusters.write_clustering(session, row, named, [one.terms for one in draft.descriptions])
    clusters.write_centroids(session, row.id, *draft.centroids)
    late = invert_stored(session, snapshot.analyzer, after=row.last_number)
    parts = [assignments, *(NewDocuments(session, segment).assignments(row, filters_of(row)) for segment in late)]
    assignments = Assignments(*map(np.concatenate, zip(*parts, strict=True)))
    clusters.write_assignments(session, row.id, assignments)
    return spread(assignments, snapshot.numbers()), left_over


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


def _filter_options(filters: Filters) -> dict[str, Any]:
    within = {} if filters.cluster is None else {"cluster": int(filters.cluster), "clustering": filters.clustering}
    any_of = {"any_of": _storable(filters.any_of)} if filters.any_of else {}
    return {"where": _storable(filters.where), "source": filters.source, **within, **any_of}


def _storable(comparisons: tuple[str, ...]) -> list[str]:
    return [text.encode(errors="replace").decode() for text in comparisons]  # A lone surrogate cannot be stored.
