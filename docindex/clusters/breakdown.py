"""Clusters counted by the values of a field, or by the week or month of a date."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from docindex.arrays import Ints
from docindex.clusters.results import Clusters, ClusterShare
from docindex.clusters.stored import StoredClustering
from docindex.errors import InputError, Step
from docindex.fields import Value
from docindex.search.facets import field_values, split_period, unknown_field
from docindex.search.periods import PERIODS, date_of

MAX_VALUES = 1_000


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
    field, period = split_period(stored.snapshot, by, "by")
    values, counts = _count(stored, *_values_by_slot(stored, field, period))
    totals, dates = counts.sum(axis=0), [date_of(value) for value in values if value is not None]
    days = list(filter(None, dates)) if all(dates) else []
    is_ordered = bool(days) or not any(isinstance(value, str) for value in values)
    order = sorted(range(len(values)), key=lambda n: (values[n] is None, 0 if is_ordered else -totals[n], n))
    if period:
        values[: len(days)] = map(PERIODS[period][1], days)
    rows = zip(counts.tolist(), (counts / totals).tolist(), strict=True)
    shares = [[ClusterShare(values[n], own[n], parts[n]) for n in order] for own, parts in rows]
    return Breakdown(shares, period or field, totals[order].tolist(), [day.toordinal() for day in days])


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
    if not (day := date_of(value)):
        raise InputError(f'"{value}" in {field} is not an ISO date.', Step.ADD_AS_DATES, field)
    return str(PERIODS[period][0](day))
