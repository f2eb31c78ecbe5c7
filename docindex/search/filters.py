"""Which documents pass the filters. They read the postings of a field's values, and no document's row."""

from functools import reduce
from typing import Protocol

import numpy as np

from docindex.arrays import Mask
from docindex.engine.caches import per_commit_bounded
from docindex.engine.membership import check_cluster, find_clustering, membership
from docindex.engine.snapshot import Snapshot
from docindex.errors import InputError, NotFoundError
from docindex.phrasing import some_of
from docindex.results import ValueCount
from docindex.search.facets import count_values, field_values, unknown_field
from docindex.search.request import Filters, Names, as_tuple
from docindex.search.where import parse_where

MAX_CONDITIONS = 1_000


class Filterable(Protocol):
    """A run of documents: all those of a snapshot, or those of a commit that are to join a clustering."""

    def everything(self) -> Mask: ...

    def satisfying(self, comparison: str) -> Mask: ...

    def in_sources(self, names: tuple[str, ...]) -> Mask: ...

    def in_cluster(self, clustering: str, cluster: int) -> Mask: ...


def passing(documents: Filterable, filters: Filters) -> Mask:
    if (count := len(filters.where) + len(filters.any_of or ())) > MAX_CONDITIONS:
        raise InputError(f"There are {count:,} comparisons, and the limit is {MAX_CONDITIONS:,}.")
    mask = documents.everything()
    for comparison in filters.where:
        mask = mask & documents.satisfying(comparison)
    if filters.any_of is not None:
        mask = mask & reduce(np.logical_or, map(documents.satisfying, filters.any_of), np.zeros_like(mask))
    if filters.source:
        mask = mask & documents.in_sources(filters.source)
    if filters.cluster is not None:
        mask = mask & documents.in_cluster(filters.clustering, filters.cluster)
    return mask


@per_commit_bounded(size_of=len)
def eligible(snapshot: Snapshot, filters: Filters) -> Mask:
    """The live slots that pass."""
    mask = passing(_Slots(snapshot), filters)
    if snapshot.layout.count:
        _refuse_slips(snapshot, filters)
    return mask


def count_facets(snapshot: Snapshot, names: Names, matches: Mask, filters: Filters) -> dict[str, list[ValueCount]]:
    visible = eligible(snapshot, filters)
    return {name: count_values(snapshot, name, matches, filters.clustering, visible) for name in as_tuple(names)}


@per_commit_bounded(size_of=len)
def eligible_passages(snapshot: Snapshot, filters: Filters) -> Mask:
    return snapshot.passages().spread(eligible(snapshot, filters))


def source_id(snapshot: Snapshot, name: str, among: Mask | None = None) -> int:
    """An error lists the sources of the documents in the slots that `among` marks, or all."""
    names = snapshot.source_names()
    ids = {known: id_ for id_, known in names.items()}
    if name not in ids:
        shown = ids if among is None else [names[id_] for id_ in np.unique(snapshot.source_ids()[among]).tolist()]
        raise NotFoundError(f'There is no source "{name}". The sources are: {some_of(sorted(shown))}.')
    return ids[name]


def _refuse_slips(snapshot: Snapshot, filters: Filters) -> None:
    """A filter that names what the index lacks, or that cannot be compared with a field's values, is an error.

    The error speaks only of the documents that pass the other filters, which may be what keeps a user from the rest.
    """
    slots = _Slots(snapshot)
    for text in filters.where:
        if _is_doubtful(snapshot, text):
            _check(snapshot, text, passing(slots, filters._replace(where=_without(filters.where, text))))
    for text in filters.any_of or ():
        if _is_doubtful(snapshot, text):
            _check_alternative(snapshot, text, filters)
    known = tuple(name for name in filters.source if name in snapshot.source_names().values())
    for name in _without(filters.source, *known):
        others = filters._replace(source=known)
        source_id(snapshot, name, None if others.pass_all else passing(slots, others))


def _check(snapshot: Snapshot, text: str, among: Mask) -> None:
    comparison = parse_where(text)
    field = field_values(snapshot, comparison.field)
    if not field.values:
        raise unknown_field(snapshot, comparison.field, among)
    comparison.check(field.among(among).values)


def _check_alternative(snapshot: Snapshot, text: str, filters: Filters) -> None:
    """One of `any_of` also judges documents that the others do not let through, whose values must not be shown."""
    slots = _Slots(snapshot)
    _check(snapshot, text, passing(slots, filters._replace(any_of=_without(filters.any_of or (), text) or None)))
    try:
        _check(snapshot, text, passing(slots, filters._replace(any_of=None)))
    except InputError:
        way_out = "Write a number like 1234.5 or a date like 2026-01-31, and add dates with --date."
        raise InputError(f'"{text}" cannot be compared with the values of that field. {way_out}') from None


def _without(texts: tuple[str, ...], *unwanted: str) -> tuple[str, ...]:
    return tuple(text for text in texts if text not in unwanted)


@per_commit_bounded(size_of=lambda verdict: 0)
def _is_doubtful(snapshot: Snapshot, text: str) -> bool:
    comparison = parse_where(text)
    values = field_values(snapshot, comparison.field).values
    try:
        comparison.check(values)
    except InputError:
        return True
    return not values


class _Slots:
    """A snapshot's documents as a `Filterable`."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def everything(self) -> Mask:
        return self._snapshot.live()

    def satisfying(self, comparison: str) -> Mask:
        return _satisfying(self._snapshot, comparison)

    def in_sources(self, names: tuple[str, ...]) -> Mask:
        return np.isin(
            self._snapshot.source_ids(), [id_ for id_, name in self._snapshot.source_names().items() if name in names]
        )

    def in_cluster(self, clustering: str, cluster: int) -> Mask:
        if not self._snapshot.layout.count:
            return self.everything()
        number = check_cluster(find_clustering(self._snapshot, clustering), cluster)
        return np.equal(membership(self._snapshot, clustering).clusters, number)


@per_commit_bounded(size_of=len)
def _satisfying(snapshot: Snapshot, text: str) -> Mask:
    comparison = parse_where(text)
    return comparison.documents(field_values(snapshot, comparison.field), snapshot.layout.slots)
