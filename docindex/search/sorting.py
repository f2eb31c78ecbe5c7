"""`--sort`: documents in the order of a field. It reads the postings of the field's values, and no document's row."""

from typing import Any, NamedTuple

import numpy as np

from docindex.arrays import Ints, Mask
from docindex.engine.caches import per_commit_bounded
from docindex.engine.snapshot import Snapshot
from docindex.errors import InputError
from docindex.fields import Value
from docindex.search.accumulate import Ranked
from docindex.search.facets import field_values, field_within, unknown_field
from docindex.search.filters import bounds_of, eligible
from docindex.search.periods import date_or_year
from docindex.search.request import Filters
from docindex.search.scoring import Eligible, WordScorer
from docindex.search.where import moment_of, number_of, refuse_spelt_dates, spelt_dates

_DATES, _NUMBERS, _TEXTS = range(3)
"""The kinds of value come in this order in both directions, so that a stray "unknown" heads no list of dates."""


class _Order(NamedTuple):
    places: Ints
    """For each slot, the place of its value. Equal values share one, and documents without a value have the last."""
    has_spelt_dates: bool


def places_by(snapshot: Snapshot, sort: str, filters: Filters) -> Ints:
    """Each slot's place under `FIELD`, `FIELD:asc` or `FIELD:desc`. An error speaks only of documents that pass."""
    if not isinstance(sort, str):
        raise InputError(f'sort takes one field, such as "date" or "date:desc", not {sort!r}.')
    passing, bounds = eligible(snapshot, filters), bounds_of(snapshot, filters.within)
    name, descending = _parse(snapshot, sort, bounds)
    field = field_within(snapshot, name, bounds)
    if not field.values and snapshot.layout.count:
        raise unknown_field(snapshot, name, passing)
    order = _order(snapshot, name, descending)
    if order.has_spelt_dates:
        refuse_spelt_dates(name, field.among(passing).values)
    return order.places


def sorted_slots(snapshot: Snapshot, sort: str | None, filters: Filters) -> Ints:
    """The passing slots. Those with equal values stay in the order they were added."""
    slots = np.flatnonzero(eligible(snapshot, filters))
    return slots if sort is None else slots[places_by(snapshot, sort, filters).take(slots).argsort(kind="stable")]


def first_hits(scorer: WordScorer, among: Eligible, places: Ints, n: int, one_each: bool) -> Ranked:
    """The first n hits by their documents' places, then by score. Only documents that may be among them are scored."""
    slots, passages = np.flatnonzero(scorer.matches(among)), scorer.snapshot.passages()
    if not (n and len(slots)):
        return [], []
    own, nth = places.take(slots), min(n, len(slots)) - 1
    last = np.partition(own, nth)[nth]
    hits: list[tuple[int, float]] = []
    for chosen, is_tied in (slots[own < last], False), (slots[own == last], True):
        units = passages.of(chosen) if scorer.of_passages else chosen
        count = min(n, len(units)) if is_tied else len(units)
        hits += zip(*scorer.best(count, Eligible(None, units), one_each), strict=True)
    hits.sort(key=lambda hit: places.item(passages.owners.item(hit[0]) if scorer.of_passages else hit[0]))
    return [unit for unit, _ in hits[:n]], [score for _, score in hits[:n]]


def _parse(snapshot: Snapshot, sort: str, bounds: Mask | None) -> tuple[str, bool]:
    """The field, whose own name may have a colon, and whether the order is descending."""
    name, _, direction = sort.rpartition(":")
    if not name or field_within(snapshot, sort, bounds).values:
        return sort, False
    if direction.lower() not in ("asc", "desc"):
        raise InputError(f'There is no direction "{direction}". Sort by {name}, or by {name}:desc.')
    return name, direction.lower() == "desc"


@per_commit_bounded(size_of=lambda order: order.places.nbytes)
def _order(snapshot: Snapshot, name: str, descending: bool) -> _Order:
    """A document with several values takes the place of the one that comes first."""
    values, postings = field_values(snapshot, name)
    has_dates = any(isinstance(value, str) and value[4:5] == "-" and date_or_year(value) for value in values)
    keys = [_key(value, has_dates) for value in values]
    ordered = sorted(filter(None, dict.fromkeys(keys)), reverse=descending)
    ordered.sort(key=lambda key: key[0])
    place_of = {key: place for place, key in enumerate([*ordered, None])}
    places = np.full(snapshot.layout.slots, len(ordered), np.int32)
    of_values = np.array([place_of[key] for key in keys], np.int32)
    np.minimum.at(places, postings.documents, of_values.repeat(postings.document_frequencies))
    return _Order(places, any(spelt_dates(values)))


def _key(value: Value, has_dates: bool) -> tuple[int, Any] | None:
    """A value's kind, and what orders it within the kind. Beside dates, 2024 is a year. Empty text is no value."""
    if has_dates and (moment := moment_of(str(value)) or moment_of(str(date_or_year(value)))):
        return _DATES, moment.timestamp()
    if not isinstance(value, str):
        return _NUMBERS, value
    if (number := number_of(value)) is not None:
        return _NUMBERS, number
    return (_TEXTS, value.casefold()) if value else None
