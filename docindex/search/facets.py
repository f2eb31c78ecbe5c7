"""Which fields and values documents have, and how often."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

import numpy as np

from docindex.arrays import Ints, Mask
from docindex.engine.caches import per_commit, per_commit_bounded, per_segment
from docindex.engine.membership import OTHER, OTHER_KEY, OUTSIDE, membership
from docindex.engine.scan import scan
from docindex.engine.snapshot import Snapshot
from docindex.errors import InputError, Step, noted
from docindex.fields import FIELD_MARK, LAST_TERM, Value, field_prefix, name_of, values_of
from docindex.phrasing import some_of
from docindex.results import Field, FieldKind, ValueCount
from docindex.search.periods import PERIODS, date_of, date_or_year, period_of
from docindex.search.where import FieldValues, any_are_equal, equal_values, not_a_date, refuse_spelt_dates
from docindex.segments.passages import PassageMap
from docindex.segments.postings import Postings, concatenate
from docindex.segments.segment import Segment

MAX_COUNTED_VALUES = 2_000


class _FieldUse(NamedTuple):
    uses: int
    """How often some documents have a value."""
    variety: int
    """The most distinct values that they have in any one segment."""
    kind: FieldKind


class _Run(NamedTuple):
    """Successive values of one field in one segment, and the ordinals of the documents that have them."""

    name: str
    starts: Ints
    """Where each value's ordinals begin."""
    ordinals: Ints
    kind: FieldKind
    """That of the middle value, which a few stray ones do not change."""


class _Periods(NamedTuple):
    """A field's dates by period, as each distinct pair of a period's index in `names` and a document's slot."""

    names: list[str]
    indices: Ints
    slots: Ints
    has_other_values: bool


@per_commit_bounded(size_of=lambda field: field.postings.documents.nbytes + 200 * len(field.values))
def field_values(snapshot: Snapshot, name: str) -> FieldValues:
    prefix = field_prefix(name.encode(errors="replace").decode())
    return FieldValues.of(concatenate(list(snapshot.scan(prefix, prefix + LAST_TERM)) or [Postings.empty()]))


def field_within(snapshot: Snapshot, name: str, bounds: Mask | None) -> FieldValues:
    """The field as the documents within a call's bounds have it."""
    field = field_values(snapshot, name)
    return field if bounds is None else field.among(bounds)


def field_names(snapshot: Snapshot) -> list[str]:
    """The names of the fields that some document has, in lower case."""
    return list(_field_use(snapshot))


def describe_fields(snapshot: Snapshot, among: Mask) -> list[Field]:
    """The fields of the documents in the marked slots. Only the values of a field with few of them are read."""
    fields = []
    for name, (uses, variety, kind) in _use_among(snapshot, among).items():
        count = len(field_within(snapshot, name, among).values) if variety <= MAX_COUNTED_VALUES else variety
        fields.append(Field(name, count if count <= MAX_COUNTED_VALUES else None, uses, kind=kind))
    return fields


def unknown_field(snapshot: Snapshot, name: str, among: Mask | None = None, is_filter: bool = False) -> InputError:
    """It lists the fields of the documents in the slots that `among` marks, or of all; for a filter, in a note."""
    names = field_names(snapshot) if among is None else list(_use_among(snapshot, among))
    step = Step.USE_FILTER if name.lower() in ("source", "cluster") else None
    cause, listing = f'No document has a field "{name}".', f"The fields are: {some_of(names)}."
    error = InputError(cause if is_filter else f"{cause} {listing}", step, name.lower())
    return noted(error, listing) if is_filter else error


def count_values(
    snapshot: Snapshot, name: str, matches: Mask, clustering: str, passing: Mask, bounds: Mask | None = None
) -> list[ValueCount]:
    """The matches by their value of a field, commonest first. `source` and `cluster` serve if no field is so named.

    A value's count is that of the matches which `field=value` keeps. An error speaks only of the `passing` slots.
    """
    name, period = split_period(snapshot, name, "facet", bounds)
    values, postings = field_within(snapshot, name, bounds)
    if period:
        if not values and snapshot.layout.count:
            raise unknown_field(snapshot, name, passing)
        return _count_periods(snapshot, name, period, matches, passing)
    if values and _any_are_equal(snapshot, name):
        values, postings = field_values(snapshot, name).among(matches)
        groups = equal_values(values)
        value_of = dict(zip(groups, values, strict=True))  # 4 and "4" have one group, and are listed once.
        values, counts = list(value_of.values()), _count_groups(postings, value_of)
    elif values:
        counts = np.add.reduceat(matches.take(postings.documents), postings.starts[:-1], dtype=np.int64)
    elif name.lower() == "source":
        names = dict(sorted(snapshot.source_names().items(), key=lambda source: source[1]))
        values = list(names.values())
        counts = np.bincount(snapshot.source_ids()[matches], minlength=max(names, default=0) + 1)[list(names)]
    elif name.lower() == "cluster":
        counts = np.bincount(membership(snapshot, clustering).clusters[matches] - OUTSIDE)[OTHER - OUTSIDE :]
        counts, values = np.roll(counts, -1), [*range(len(counts) - 1), OTHER_KEY]
    elif snapshot.layout.count:
        raise unknown_field(snapshot, name, passing)
    else:
        return []
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    return list(map(ValueCount, [values[at] for at in order.tolist()], counts[order].tolist()))


def split_period(snapshot: Snapshot, text: str, option: str, bounds: Mask | None = None) -> tuple[str, str]:
    """Split `field:period` into its parts. The period may be "", and a field's own name may have a colon."""
    field, _, period = text.rpartition(":")
    if text in PERIODS and snapshot.layout.count and not field_within(snapshot, text, bounds).values:
        raise InputError(f'No document has a field "{text}".', Step.NAME_DATE_FIELD, option, text)
    if not field or field_within(snapshot, text, bounds).values:
        return text, ""
    if period not in PERIODS:
        raise InputError(f'There is no period "{period}". Choose from {", ".join(PERIODS)}.')
    return field, period


def _count_periods(snapshot: Snapshot, name: str, period: str, matches: Mask, passing: Mask) -> list[ValueCount]:
    """The matches by the periods of their dates, earliest first."""
    field, periods = field_values(snapshot, name), _periods(snapshot, name, period)
    if periods.has_other_values and (visible := field.among(passing).values):
        refuse_spelt_dates(name, visible)
        if not any(map(date_or_year, visible)):
            raise not_a_date(name, visible[0])
    counts = np.bincount(periods.indices[matches.take(periods.slots)], minlength=len(periods.names))
    return [ValueCount(periods.names[at], counts.item(at)) for at in np.flatnonzero(counts).tolist()]


@per_commit_bounded(size_of=lambda periods: 2 * periods.slots.nbytes + 100 * len(periods.names))
def _periods(snapshot: Snapshot, name: str, period: str) -> _Periods:
    values, postings = field_values(snapshot, name)
    of_values = [period_of(value, period) for value in values]
    names = sorted(set(filter(None, of_values)))
    index_of = {one: index for index, one in enumerate(names)}
    indices = np.array([index_of[one] if one else -1 for one in of_values], np.int64)
    pairs = np.unique(indices.repeat(postings.document_frequencies) << 32 | postings.documents)
    pairs = pairs[pairs >= 0]
    return _Periods(names, pairs >> 32, pairs & 0xFFFFFFFF, None in of_values)


@per_commit_bounded(size_of=lambda verdict: 0)
def _any_are_equal(snapshot: Snapshot, name: str) -> bool:
    return any_are_equal(field_values(snapshot, name).values)


def _count_groups(postings: Postings, groups: Iterable[tuple[int, ...]]) -> Ints:
    """For each group of values, how many documents have any of them."""
    starts, documents = postings.starts.tolist(), postings.documents.tolist()
    return np.array([len({one for at in own for one in documents[starts[at] : starts[at + 1]]}) for own in groups], int)


@per_commit
def _field_use(snapshot: Snapshot) -> dict[str, _FieldUse]:
    """The use of each field that a live document has, by its name in lower case, in order."""
    return _use_among(snapshot, snapshot.live())


def _use_among(snapshot: Snapshot, among: Mask) -> dict[str, _FieldUse]:
    kinds, variety = defaultdict[str, Counter[FieldKind]](Counter), Counter[str]()
    for segment in snapshot.layout.segments:
        wanted, values = among[snapshot.layout.start_of[segment.id] :], Counter[str]()
        for run in _runs(snapshot, segment):
            if (is_wanted := wanted.take(run.ordinals)).any():
                kinds[run.name][run.kind] += int(np.count_nonzero(is_wanted))
                values[run.name] += int(np.count_nonzero(np.logical_or.reduceat(is_wanted, run.starts)))
        variety |= values
    return {
        name: _FieldUse(own.total(), variety[name], own.most_common(1)[0][0]) for name, own in sorted(kinds.items())
    }


@per_segment()
def _runs(snapshot: Snapshot, segment: Segment) -> list[_Run]:
    runs, start = [], snapshot.layout.start_of[segment.id]
    owners = PassageMap(snapshot.passages().counts[start : start + segment.documents]).owners
    for postings in scan(snapshot.session, [segment], [0], FIELD_MARK, FIELD_MARK + LAST_TERM, False):
        first = 0
        for prefix, terms in groupby(postings.terms, lambda term: term[: term.index("\t") + 1]):
            last = first + sum(1 for _ in terms)
            ordinals = owners.take(postings.documents[postings.starts[first] : postings.starts[last]])
            starts = (postings.starts[first:last] - postings.starts[first]).astype(np.int32)
            [middle] = values_of([postings.terms[(first + last) // 2]])
            runs.append(_Run(name_of(prefix), starts, ordinals.astype(np.int32), _kind_of(middle)))
            first = last
    return runs


def _kind_of(value: Value) -> FieldKind:
    return "date" if date_of(value) else "text" if isinstance(value, str | bool) else "number"
