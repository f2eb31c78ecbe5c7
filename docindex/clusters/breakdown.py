"""Clusters counted by the values of a field, or by the week or month of a date."""

from collections.abc import Callable, Mapping
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from docindex.arrays import Ints
from docindex.clusters.results import Clusters, ClusterShare
from docindex.clusters.stored import StoredClustering
from docindex.engine.snapshot import Snapshot
from docindex.errors import InputError
from docindex.fields import Value
from docindex.search.facets import field_values, unknown_field

MAX_VALUES = 1_000

_PERIODS: dict[str, tuple[Callable[[date], date], Callable[[date], str]]] = {
    "day": (lambda day: day, str),
    "week": (lambda day: day - timedelta(day.weekday()), str),
    "month": (lambda day: day.replace(day=1), lambda first: str(first)[:7]),
    "quarter": (
        lambda day: date(day.year, day.month - (day.month - 1) % 3, 1),
        lambda first: f"{first.year}-Q{first.month // 3 + 1}",
    ),
    "year": (lambda day: date(day.year, 1, 1), lambda first: str(first)[:4]),
}
"""For each, the first day of the period that a day is in, and the name of the period that starts then."""


class Breakdown(NamedTuple):
    shares: list[list[ClusterShare]]
    """For each cluster, the same values in the same order: dates and numbers ascending, others commonest first."""
    caption: str
    """What a value is: the field's name, or the period."""
    totals: list[int]
    """For each value, how many clustered documents have it."""
    days: list[int]
    """If the values are dates, the ordinal of each one's first day."""


def list_clusters(stored: StoredClustering, terms: int, by: str | None) -> Clusters:
    found = stored.clusters(terms)
    if by is not None:
        for cluster, shares in zip(found, break_down(stored, by).shares, strict=True):
            cluster.by = shares
    return found


def break_down(stored: StoredClustering, by: str) -> Breakdown:
    field, period = _parse(stored.snapshot, by)
    values, counts = _count(stored, *_values_by_slot(stored, field, period))
    totals, dates = counts.sum(axis=0), [_date_of(value) for value in values if value is not None]
    days = list(filter(None, dates)) if all(dates) else []
    is_ordered = bool(days) or not any(isinstance(value, str) for value in values)
    order = sorted(range(len(values)), key=lambda n: (values[n] is None, 0 if is_ordered else -totals[n], n))
    if period:
        values[: len(days)] = map(_PERIODS[period][1], days)
    rows = zip(counts.tolist(), (counts / totals).tolist(), strict=True)
    shares = [[ClusterShare(values[n], own[n], parts[n]) for n in order] for own, parts in rows]
    return Breakdown(shares, period or field, totals[order].tolist(), [day.toordinal() for day in days])


def _parse(snapshot: Snapshot, by: str) -> tuple[str, str]:
    """Split `field:period` into its parts. The period may be "", and a field's own name may have a colon."""
    field, _, period = by.rpartition(":")
    if by in _PERIODS and not field_values(snapshot, by).values:
        raise InputError(f'No document has a field "{by}". To count by {by}, name a field of dates: --by date:{by}')
    if not field or field_values(snapshot, by).values:
        return by, ""
    if period not in _PERIODS:
        raise InputError(f'There is no period "{period}". Choose from {", ".join(_PERIODS)}.')
    return field, period


def _values_by_slot(stored: StoredClustering, field: str, period: str) -> tuple[list[Value], Ints, Ints]:
    """The members' distinct values in order, and each distinct pair of a slot and its value's index, as two arrays."""
    snapshot, is_member = stored.snapshot, stored.membership.clusters >= 0
    values, postings = field_values(snapshot, field)
    slots = postings.documents
    indices: Ints = np.arange(len(values)).repeat(postings.document_frequencies)
    if not values and field.lower() != "source":
        raise unknown_field(snapshot, field)
    value_of: Mapping[int, Value] | list[Value] = values or snapshot.source_names()
    if not values:
        slots, indices = np.arange(len(is_member)), snapshot.source_ids()
    used, indices = np.unique(indices[is_member[slots]], return_inverse=True)
    values, slots = [value_of[index] for index in used.tolist()], slots[is_member[slots]]
    if period:
        values = [_first_day(value, field, period) for value in values]
    distinct = sorted(set(values), key=lambda value: (isinstance(value, str), value))
    index_of = {value: index for index, value in enumerate(distinct)}
    indices = np.array([index_of[value] for value in values], np.intp)[indices]
    pairs = np.unique(slots.astype(np.int64) * len(distinct) + indices)
    return distinct, *np.divmod(pairs, len(distinct))


def _count(
    stored: StoredClustering, values: list[Value], slots: Ints, indices: Ints
) -> tuple[list[Value | None], Ints]:
    """The values that members have, with None for no value, and a row of their counts for each cluster."""
    cluster_of = stored.membership.clusters
    without = np.flatnonzero(np.bincount(slots, minlength=len(cluster_of)) == 0)
    clusters, indices = cluster_of[np.append(slots, without)], np.append(indices, np.full(len(without), len(values)))
    used, columns = np.unique(indices[clusters >= 0], return_inverse=True)
    if len(used) > MAX_VALUES:
        raise InputError(
            f"That field has {len(used):,} values, and the limit is {MAX_VALUES:,}. For dates, add :week or :month."
        )
    counts = np.zeros((stored.row.clusters, len(used)), np.int64)
    np.add.at(counts, (clusters[clusters >= 0], columns), 1)
    return [values[index] if index < len(values) else None for index in used.tolist()], counts


def _first_day(value: Value, field: str, period: str) -> str:
    if not (day := _date_of(value)):
        raise InputError(f'"{value}" in {field} is not an ISO date. Add the documents with --date {field}.')
    return str(_PERIODS[period][0](day))


def _date_of(value: Value) -> date | None:
    """The day that an ISO date or time names in its own time zone, as for filters. None for any other value."""
    try:
        return date.fromisoformat(f"{value}-01"[:10]) if isinstance(value, str) and value[4:5] == "-" else None
    except ValueError:
        return None
