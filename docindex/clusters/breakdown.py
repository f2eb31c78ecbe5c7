"""Clusters counted by the values of a field or by the week or month of a date, and their means of a field."""

import math
import sys
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from docindex.arrays import Floats, Ints
from docindex.clusters.results import Clusters, ClusterShare
from docindex.clusters.stored import StoredClustering, shown_number
from docindex.engine.membership import OTHER, OUTSIDE, clusters_of
from docindex.errors import InputError, Step
from docindex.fields import Value
from docindex.search.facets import field_within, split_period, unknown_field
from docindex.search.filters import bounds_of
from docindex.search.periods import PERIODS, date_of
from docindex.search.where import FieldValues, number_of

MAX_VALUES = 1_000


class Breakdown(NamedTuple):
    shares: dict[int | None, list[ClusterShare]]
    """For each cluster, the same values in the same order: dates and numbers ascending, others commonest first."""
    caption: str
    """What a value is: the field's name, or the period."""
    totals: list[int]
    """For each value, how many of the clustering's documents have it."""
    days: list[int]
    """If the values are dates, the ordinal of each one's first day."""


def list_clusters(stored: StoredClustering, terms: int, by: str | None, mean: str | None) -> Clusters:
    found = stored.clusters(terms)
    numbers = None if mean is None else numbers_by_slot(stored, mean)
    if numbers is not None:
        slots = np.flatnonzero(stored.membership.clusters != OUTSIDE)
        means = _means(numbers[slots], stored.membership.clusters[slots] - OTHER, _rows(stored)).tolist()
        for cluster in found.with_other():
            cluster.mean = _or_none(means[0 if cluster.cluster is None else cluster.cluster - OTHER])
    if by is not None:
        shares = break_down(stored, by, numbers).shares
        for cluster in found.with_other():
            cluster.by = shares[cluster.cluster]
    return found


def break_down(stored: StoredClustering, by: str, numbers: Floats | None = None) -> Breakdown:
    """`numbers` has an item for each slot, of which each share gets the mean."""
    field, period = split_period(stored.snapshot, by, "by", bounds_of(stored.snapshot, stored.filters.within))
    values, counts, means = _count(stored, *_values_by_slot(stored, field, period), numbers)
    totals, dates = counts.sum(axis=0), [date_of(value) for value in values if value is not None]
    days = list(filter(None, dates)) if all(dates) else []
    is_ordered = bool(days) or not any(isinstance(value, str) for value in values)
    order = sorted(range(len(values)), key=lambda n: (values[n] is None, 0 if is_ordered else -totals[n], n))
    if period:
        values[: len(days)] = map(PERIODS[period][1], days)
    rows = enumerate(zip(counts.tolist(), (counts / totals).tolist(), means.tolist(), strict=True), OTHER)
    shares = {
        shown_number(cluster): [ClusterShare(values[n], own[n], parts[n], _or_none(mean[n])) for n in order]
        for cluster, (own, parts, mean) in rows
    }
    return Breakdown(shares, period or field, totals[order].tolist(), [day.toordinal() for day in days])


def numbers_by_slot(stored: StoredClustering, name: str) -> Floats:
    """Each member's number in the field, or the mean of its several. NaN for one that has none, or only text."""
    values, postings = _field(stored, name).among(stored.membership.clusters != OUTSIDE)
    numbers = np.array(list(map(_as_number, values)), np.float64)
    if len(values) and np.isnan(numbers).all():
        raise InputError(f'Cannot take the mean of {name}: its values, such as "{values[0]}", are not numbers.')
    return _means(numbers.repeat(postings.document_frequencies), postings.documents, stored.snapshot.layout.slots)


def _field(stored: StoredClustering, name: str) -> FieldValues:
    field = field_within(stored.snapshot, name, bounds_of(stored.snapshot, stored.filters.within))
    if not field.values:
        raise unknown_field(stored.snapshot, name, stored.passing)
    return field


def _as_number(value: Value) -> float:
    """True counts as 1, so that the mean of a field of yes and no is the share of yes."""
    number = number_of(value) if isinstance(value, str) else value
    return math.nan if number is None or abs(number) > sys.float_info.max else float(number)


def _means(numbers: Floats, groups: Ints, count: int) -> Floats:
    """The mean of the numbers in each group. NaN stands for no number, in both."""
    numbers, groups = numbers[~np.isnan(numbers)], groups[~np.isnan(numbers)]
    sizes = np.bincount(groups, minlength=count)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.bincount(groups, numbers, count) / sizes)


def _or_none(mean: float) -> float | None:
    return mean if math.isfinite(mean) else None


def _rows(stored: StoredClustering) -> int:
    """How many rows a table needs, with Other in the first and then one for each cluster's number."""
    return max(clusters_of(stored.snapshot, stored.row.name), default=0) + 1 - OTHER


def _values_by_slot(stored: StoredClustering, field: str, period: str) -> tuple[list[Value], Ints, Ints]:
    """The members' distinct values in order, and each distinct pair of a slot and its value's index, as two arrays."""
    snapshot, is_member = stored.snapshot, stored.membership.clusters != OUTSIDE
    value_of: Mapping[int, Value] | list[Value]
    slots: Ints
    indices: Ints
    if field.lower() == "source" and not field_within(snapshot, field, is_member).values:
        value_of, slots, indices = snapshot.source_names(), np.arange(len(is_member)), snapshot.source_ids()
    else:
        value_of, postings = _field(stored, field)
        slots, indices = postings.documents, np.arange(len(value_of)).repeat(postings.document_frequencies)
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
    stored: StoredClustering, values: list[Value], slots: Ints, indices: Ints, numbers: Floats | None
) -> tuple[list[Value | None], Ints, Floats]:
    """The values that members have, with None for no value, and tables of their counts and means by cluster."""
    cluster_of = stored.membership.clusters
    without = np.flatnonzero((np.bincount(slots, minlength=len(cluster_of)) == 0) & (cluster_of != OUTSIDE))
    slots, indices = np.append(slots, without), np.append(indices, np.full(len(without), len(values)))
    used, columns = np.unique(indices, return_inverse=True)
    if len(used) > MAX_VALUES:
        raise InputError(
            f"That field has {len(used):,} values, and the limit is {MAX_VALUES:,}. For dates, add :week or :month."
        )
    shape, cells = (_rows(stored), len(used)), (cluster_of[slots].astype(np.int64) - OTHER) * len(used) + columns
    counts = np.bincount(cells, minlength=math.prod(shape)).reshape(shape)
    means = np.full(shape, np.nan) if numbers is None else _means(numbers[slots], cells, counts.size).reshape(shape)
    return [values[index] if index < len(values) else None for index in used.tolist()], counts, means


def _first_day(value: Value, field: str, period: str) -> str:
    if not (day := date_of(value)):
        raise InputError(f'"{value}" in {field} is not an ISO date.', Step.ADD_AS_DATES, field)
    return str(PERIODS[period][0](day))
