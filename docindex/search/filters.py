"""Which documents pass the filters. They read the postings of a field's values, and no document's row."""

from typing import Protocol

import numpy as np

from docindex.arrays import Mask
from docindex.engine.caches import per_commit_bounded
from docindex.engine.membership import check_cluster, find_clustering, membership
from docindex.engine.snapshot import Snapshot
from docindex.errors import InputError, NotFoundError
from docindex.phrasing import some_of
from docindex.search.facets import field_values, unknown_field
from docindex.search.request import Filters
from docindex.search.where import parse_where

MAX_CONDITIONS = 1_000


class Filterable(Protocol):
    """A run of documents: all those of a snapshot, or those of a commit that are to join a clustering."""

    def everything(self) -> Mask: ...

    def satisfying(self, comparison: str) -> Mask: ...

    def in_sources(self, names: tuple[str, ...]) -> Mask: ...

    def in_cluster(self, clustering: str, cluster: int) -> Mask: ...


def passing(documents: Filterable, filters: Filters) -> Mask:
    if len(filters.where) > MAX_CONDITIONS:
        raise InputError(f"There are {len(filters.where):,} comparisons, and the limit is {MAX_CONDITIONS:,}.")
    mask = documents.everything()
    for comparison in filters.where:
        mask = mask & documents.satisfying(comparison)
    if filters.source:
        mask = mask & documents.in_sources(filters.source)
    if filters.cluster is not None:
        mask = mask & documents.in_cluster(filters.clustering, filters.cluster)
    return mask


@per_commit_bounded(size_of=len)
def eligible(snapshot: Snapshot, filters: Filters) -> Mask:
    """The live slots that pass."""
    return passing(_Slots(snapshot), filters)


@per_commit_bounded(size_of=len)
def eligible_passages(snapshot: Snapshot, filters: Filters) -> Mask:
    return snapshot.passages().spread(eligible(snapshot, filters))


def source_id(snapshot: Snapshot, name: str) -> int:
    ids = {known: id_ for id_, known in snapshot.source_names().items()}
    if name not in ids:
        raise NotFoundError(f'There is no source "{name}". The sources are: {some_of(sorted(ids))}.')
    return ids[name]


class _Slots:
    """A filter that names something which the index lacks is surely a slip, so here it is an error."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def everything(self) -> Mask:
        return self._snapshot.live()

    def satisfying(self, comparison: str) -> Mask:
        return _satisfying(self._snapshot, comparison)

    def in_sources(self, names: tuple[str, ...]) -> Mask:
        return np.isin(self._snapshot.source_ids(), [source_id(self._snapshot, name) for name in names])

    def in_cluster(self, clustering: str, cluster: int) -> Mask:
        number = check_cluster(find_clustering(self._snapshot, clustering), cluster)
        return np.equal(membership(self._snapshot, clustering).clusters, number)


@per_commit_bounded(size_of=len)
def _satisfying(snapshot: Snapshot, text: str) -> Mask:
    comparison = parse_where(text)
    field = field_values(snapshot, comparison.field)
    if not field.values:
        raise unknown_field(snapshot, comparison.field)
    comparison.check(field.values)
    return comparison.documents(field, snapshot.layout.slots)
