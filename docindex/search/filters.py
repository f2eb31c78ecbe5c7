"""Which documents pass the filters. They read the postings of a field's values, and no document's row."""

from contextlib import suppress
from functools import reduce
from typing import Protocol

import numpy as np

from docindex.arrays import Mask
from docindex.engine.caches import per_commit_bounded
from docindex.engine.membership import find_cluster, membership
from docindex.engine.snapshot import Snapshot
from docindex.errors import BoundsError, InputError, NotFoundError, Step, noted
from docindex.phrasing import some_of
from docindex.results import ValueCount
from docindex.search.facets import count_values, field_values, field_within, unknown_field
from docindex.search.request import ClusterName, Filters, Names, as_tuple
from docindex.search.where import parse_where

MAX_CONDITIONS = 1_000


class Filterable(Protocol):
    """A run of documents: all those of a snapshot, or those of a commit that are to join a clustering."""

    def everything(self) -> Mask: ...

    def satisfying(self, comparison: str) -> Mask: ...

    def in_sources(self, names: tuple[str, ...]) -> Mask: ...

    def in_cluster(self, clustering: str, cluster: ClusterName) -> Mask: ...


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
    mask = passing(_Slots(snapshot, bounds_of(snapshot, filters.within)), filters)
    if snapshot.layout.count:
        _refuse_slips(snapshot, filters)
    return mask


def bounds_of(snapshot: Snapshot, within: Filters | None) -> Mask | None:
    """The slots that a call knows of, or None for all. Why bounds are unusable is not for whoever they bound to see."""
    try:
        return within and eligible(snapshot, within)
    except (InputError, NotFoundError) as error:
        raise BoundsError("The filters that bound this call do not fit the index.") from error


def count_facets(snapshot: Snapshot, names: Names, matches: Mask, filters: Filters) -> dict[str, list[ValueCount]]:
    visible, bounds = eligible(snapshot, filters), bounds_of(snapshot, filters.within)
    return {
        name: count_values(snapshot, name, matches, filters.clustering, visible, bounds) for name in as_tuple(names)
    }


@per_commit_bounded(size_of=len)
def eligible_passages(snapshot: Snapshot, filters: Filters) -> Mask:
    return snapshot.passages().spread(eligible(snapshot, filters))


def source_sizes(snapshot: Snapshot, among: Mask | None) -> dict[str, int]:
    """How many of the marked slots each source has, if it has any. With None, the size of every source."""
    if among is None:
        return snapshot.source_sizes()
    counts = dict(enumerate(np.bincount(snapshot.source_ids()[among]).tolist()))
    return {name: counts[id_] for id_, name in snapshot.source_names().items() if counts.get(id_)}


def source_id(snapshot: Snapshot, name: str) -> int:
    ids = {known: id_ for id_, known in snapshot.source_names().items()}
    if name not in ids:
        raise NotFoundError(f'There is no source "{name}". The sources are: {some_of(sorted(ids))}.')
    return ids[name]


def _refuse_slips(snapshot: Snapshot, filters: Filters) -> None:
    """A filter that names what the index lacks, or that cannot be compared with a field's values, is an error.

    The filter at fault may be the very one that keeps a user from other people's documents, so the message lists no
    names. The error's note does, from the documents that pass the other filters, for whoever may see those.
    """
    slots = _Slots(snapshot, bounds := bounds_of(snapshot, filters.within))
    for text in filters.where:
        if _is_doubtful(snapshot, text, filters.within):
            _check(snapshot, text, passing(slots, filters._replace(where=_without(filters.where, text))), bounds)
    for text in filters.any_of or ():
        if _is_doubtful(snapshot, text, filters.within):
            _check_alternative(snapshot, text, filters, bounds)
    sources = source_sizes(snapshot, bounds) if filters.source else {}
    for name in _without(filters.source, *sources):
        others = filters._replace(source=tuple(filter(sources.__contains__, filters.source)))
        names = sorted(source_sizes(snapshot, None if others.pass_all else passing(slots, others)))
        raise noted(NotFoundError(f'There is no source "{name}".'), f"The sources are: {some_of(names)}.")


def _check(snapshot: Snapshot, text: str, among: Mask, bounds: Mask | None) -> None:
    comparison = parse_where(text)
    field = field_within(snapshot, comparison.field, bounds)
    if not field.values:
        raise unknown_field(snapshot, comparison.field, among, is_filter=True)
    comparison.check(field.among(among).values)


def _check_alternative(snapshot: Snapshot, text: str, filters: Filters, bounds: Mask | None) -> None:
    """One of `any_of` also judges documents that the others do not let through, whose values must not be shown."""
    slots, others = _Slots(snapshot, bounds), _without(filters.any_of or (), text) or None
    _check(snapshot, text, passing(slots, filters._replace(any_of=others)), bounds)
    try:
        _check(snapshot, text, passing(slots, filters._replace(any_of=None)), bounds)
    except InputError:
        cause = f'"{text}" cannot be compared with the values of that field.'
        forms = "Numbers are written like 1234.5, and dates like 2026-01-31. Its own dates may be written otherwise."
        raise InputError(f"{cause} {forms}", Step.ADD_AS_DATES, parse_where(text).field) from None


def _without(texts: tuple[str, ...], *unwanted: str) -> tuple[str, ...]:
    return tuple(text for text in texts if text not in unwanted)


@per_commit_bounded(size_of=lambda verdict: 0)
def _is_doubtful(snapshot: Snapshot, text: str, within: Filters | None) -> bool:
    comparison = parse_where(text)
    values = field_within(snapshot, comparison.field, bounds_of(snapshot, within)).values
    try:
        comparison.check(values)
    except InputError:
        return True
    return not values


class _Slots:
    """A snapshot's documents as a `Filterable`."""

    def __init__(self, snapshot: Snapshot, bounds: Mask | None) -> None:
        self._snapshot, self._bounds = snapshot, bounds

    def everything(self) -> Mask:
        return self._snapshot.live() if self._bounds is None else self._bounds

    def satisfying(self, comparison: str) -> Mask:
        return _satisfying(self._snapshot, comparison)

    def in_sources(self, names: tuple[str, ...]) -> Mask:
        return np.isin(
            self._snapshot.source_ids(), [id_ for id_, name in self._snapshot.source_names().items() if name in names]
        )

    def in_cluster(self, clustering: str, cluster: ClusterName) -> Mask:
        if not self._snapshot.layout.count:
            return self.everything()
        if self._bounds is None:
            return self._members(clustering, cluster)
        with suppress(NotFoundError):  # It would list clusters that lie outside the bounds.
            if (members := self._members(clustering, cluster) & self._bounds).any():
                return members
        raise NotFoundError(f'There is no cluster "{cluster}".', Step.LIST_CLUSTERS)

    def _members(self, clustering: str, cluster: ClusterName) -> Mask:
        number = find_cluster(self._snapshot, clustering, cluster)
        return np.equal(membership(self._snapshot, clustering).clusters, number)


@per_commit_bounded(size_of=len)
def _satisfying(snapshot: Snapshot, text: str) -> Mask:
    comparison = parse_where(text)
    return comparison.documents(field_values(snapshot, comparison.field), snapshot.layout.slots)
