"""Filters and facets. Both read the postings of a field's values, and no document's row."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, Self

import numpy as np

from docindex.arrays import Ints, Mask
from docindex.engine.clusterings import OUTSIDE, check_cluster, find_clustering, membership
from docindex.engine.field_use import field_use
from docindex.engine.snapshot import Snapshot
from docindex.errors import InputError, NotFoundError
from docindex.fields import LAST_TERM, Value, field_prefix, values_of
from docindex.results import ValueCount
from docindex.search.where import parse_where
from docindex.segments.postings import Postings, concatenate

DEFAULT_CLUSTERING = "default"
MAX_CONDITIONS = 1_000

Names = str | Sequence[str] | None


class Filters(NamedTuple):
    """A document passes if it meets every comparison, is in one of the sources, and is in the cluster."""

    where: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    cluster: int | None = None
    clustering: str = DEFAULT_CLUSTERING

    @classmethod
    def of(
        cls,
        where: Names = None,
        source: Names = None,
        cluster: int | None = None,
        clustering: str = DEFAULT_CLUSTERING,
        **unknown: object,
    ) -> Self:
        """From the API's arguments."""
        if unknown:
            raise TypeError(f"There is no option {min(unknown)!r}. To filter on a field, give where='field=value'.")
        if isinstance(where, dict):
            raise InputError("where takes comparisons, such as ['place=hotel', 'rating>=4'], not a dict.")
        if isinstance(cluster, list | set):
            raise InputError("cluster takes the number of one cluster.")
        return cls(as_tuple(where), as_tuple(source), cluster, clustering)


class FieldValues(NamedTuple):
    """A field's distinct values, and in the same order the slots that have each."""

    values: list[Value]
    postings: Postings


def as_tuple(names: Names) -> tuple[str, ...]:
    return () if names is None else (names,) if isinstance(names, str) else tuple(names)


def eligible(snapshot: Snapshot, filters: Filters) -> Mask:
    """The live slots that pass."""
    if len(filters.where) > MAX_CONDITIONS:
        raise InputError(f"There are {len(filters.where):,} comparisons, and the limit is {MAX_CONDITIONS:,}.")
    return _cached_mask(snapshot, filters, lambda: _passing(snapshot, filters))


def count_values(snapshot: Snapshot, name: str, matches: Mask, clustering: str) -> list[ValueCount]:
    """The matches by their value of a field, commonest first. `source` and `cluster` serve if no field is so named."""
    values, postings = field_values(snapshot, name)
    if values:
        counts = np.add.reduceat(matches.take(postings.documents), postings.starts[:-1], dtype=np.int64)
    elif name.lower() == "source":
        names = dict(sorted(snapshot.source_names().items(), key=lambda source: source[1]))
        values = list(names.values())
        counts = np.bincount(snapshot.source_ids()[matches], minlength=max(names, default=0) + 1)[list(names)]
    elif name.lower() == "cluster":
        counts = np.bincount(clusters_by_slot(snapshot, clustering)[matches] - OUTSIDE)[-OUTSIDE:]
        values = list(range(len(counts)))
    else:
        raise unknown_field(snapshot, name)
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    return [
        ValueCount(values[place], count) for place, count in zip(order.tolist(), counts[order].tolist(), strict=True)
    ]


def field_values(snapshot: Snapshot, name: str) -> FieldValues:
    prefix, cache = field_prefix(name.encode(errors="replace").decode()), snapshot.view.masks
    if (found := cache.get(prefix)) is None:
        postings = concatenate(list(snapshot.scan(prefix, prefix + LAST_TERM)) or [Postings.empty()])
        size = postings.documents.nbytes + 200 * len(postings.terms)
        found = cache.put(prefix, FieldValues(values_of(postings.terms), postings), size)
    return found  # type: ignore[no-any-return]


def field_names(snapshot: Snapshot) -> list[str]:
    """Of the fields that some document has, in lower case."""
    return list(field_use(snapshot))


def clusters_by_slot(snapshot: Snapshot, clustering: str) -> Ints:
    """Each slot's cluster, which is negative if it is in none."""
    return membership(snapshot, find_clustering(snapshot, clustering)).clusters


def source_id(snapshot: Snapshot, name: str) -> int:
    ids = {known: id_ for id_, known in snapshot.source_names().items()}
    if name not in ids:
        raise NotFoundError(f'There is no source "{name}". The sources are: {_some(sorted(ids))}.')
    return ids[name]


def _passing(snapshot: Snapshot, filters: Filters) -> Mask:
    mask = snapshot.live()
    for text in filters.where:
        mask = mask & _cached_mask(snapshot, ("where", text), lambda: _satisfying(snapshot, text))  # noqa: B023
    if filters.sources:
        mask = mask & np.isin(snapshot.source_ids(), [source_id(snapshot, name) for name in filters.sources])
    if filters.cluster is not None:
        cluster = check_cluster(find_clustering(snapshot, filters.clustering), filters.cluster)
        mask = mask & (clusters_by_slot(snapshot, filters.clustering) == cluster)
    return mask


def _satisfying(snapshot: Snapshot, text: str) -> Mask:
    comparison = parse_where(text)
    values, postings = field_values(snapshot, comparison.field)
    if not values:
        raise unknown_field(snapshot, comparison.field)
    comparison.check(values)
    mask = np.full(snapshot.layout.slots, comparison.negated)
    satisfied = np.repeat(comparison.matches(values), postings.document_frequencies)
    mask[postings.documents[satisfied]] = not comparison.negated
    return mask


def _cached_mask(snapshot: Snapshot, key: Hashable, work_out: Callable[[], Mask]) -> Mask:
    mask: Mask | None = snapshot.view.masks.get(key)
    return snapshot.view.masks.put(key, work_out(), snapshot.layout.slots + len(str(key))) if mask is None else mask


def unknown_field(snapshot: Snapshot, name: str) -> InputError:
    hint = f" To filter by {name.lower()}, use --{name.lower()}." if name.lower() in ("source", "cluster") else ""
    return InputError(f'No document has a field "{name}". The fields are: {_some(field_names(snapshot))}.{hint}')


def _some(names: list[str]) -> str:
    return ", ".join(names[:50]) + (", …" if len(names) > 50 else "") or "none"
