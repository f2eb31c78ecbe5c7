"""Which fields and values documents have, and how often."""

from collections import Counter
from itertools import groupby
from typing import NamedTuple

import numpy as np

from docindex.arrays import Ints, Mask
from docindex.engine.caches import per_commit, per_commit_bounded, per_segment
from docindex.engine.membership import OUTSIDE, membership
from docindex.engine.scan import scan
from docindex.engine.snapshot import Snapshot
from docindex.errors import InputError
from docindex.fields import FIELD_MARK, LAST_TERM, field_prefix, name_of
from docindex.phrasing import some_of
from docindex.results import Field, ValueCount
from docindex.search.where import FieldValues
from docindex.segments.passages import PassageMap
from docindex.segments.postings import Postings, concatenate
from docindex.segments.segment import Segment

MAX_COUNTED_VALUES = 2_000


class _FieldUse(NamedTuple):
    uses: int
    """How often live documents have a value."""
    variety: int
    """The most distinct values in any one segment, those of dead documents among them."""


class _Run(NamedTuple):
    """Successive values of one field in one segment, and the ordinals of the documents that have them."""

    name: str
    values: int
    ordinals: Ints


@per_commit_bounded(size_of=lambda field: field.postings.documents.nbytes + 200 * len(field.values))
def field_values(snapshot: Snapshot, name: str) -> FieldValues:
    prefix = field_prefix(name.encode(errors="replace").decode())
    return FieldValues.of(concatenate(list(snapshot.scan(prefix, prefix + LAST_TERM)) or [Postings.empty()]))


def field_names(snapshot: Snapshot) -> list[str]:
    """The names of the fields that some document has, in lower case."""
    return list(_field_use(snapshot))


@per_commit
def describe_fields(snapshot: Snapshot) -> list[Field]:
    return [
        Field(name, len(field_values(snapshot, name).values) if use.variety <= MAX_COUNTED_VALUES else None, use.uses)
        for name, use in _field_use(snapshot).items()
    ]


def unknown_field(snapshot: Snapshot, name: str, among: Mask | None = None) -> InputError:
    """It lists the fields of the documents in the slots that `among` marks, or of all."""
    names = field_names(snapshot) if among is None else list(_use_among(snapshot, among))
    hint = f" To filter by {name.lower()}, use --{name.lower()}." if name.lower() in ("source", "cluster") else ""
    return InputError(f'No document has a field "{name}". The fields are: {some_of(names)}.{hint}')


def count_values(snapshot: Snapshot, name: str, matches: Mask, clustering: str, passing: Mask) -> list[ValueCount]:
    """The matches by their value of a field, commonest first. `source` and `cluster` serve if no field is so named."""
    values, postings = field_values(snapshot, name)
    if values:
        counts = np.add.reduceat(matches.take(postings.documents), postings.starts[:-1], dtype=np.int64)
    elif name.lower() == "source":
        names = dict(sorted(snapshot.source_names().items(), key=lambda source: source[1]))
        values = list(names.values())
        counts = np.bincount(snapshot.source_ids()[matches], minlength=max(names, default=0) + 1)[list(names)]
    elif name.lower() == "cluster":
        counts = np.bincount(membership(snapshot, clustering).clusters[matches] - OUTSIDE)[-OUTSIDE:]
        values = list(range(len(counts)))
    elif snapshot.layout.count:
        raise unknown_field(snapshot, name, passing)
    else:
        return []
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    return list(map(ValueCount, [values[at] for at in order.tolist()], counts[order].tolist()))


@per_commit
def _field_use(snapshot: Snapshot) -> dict[str, _FieldUse]:
    """The use of each field that a live document has, by its name in lower case, in order."""
    return _use_among(snapshot, snapshot.live())


def _use_among(snapshot: Snapshot, among: Mask) -> dict[str, _FieldUse]:
    uses, variety = Counter[str](), Counter[str]()
    for segment in snapshot.layout.segments:
        wanted, values = among[snapshot.layout.start_of[segment.id] :], Counter[str]()
        for run in _runs(snapshot, segment):
            uses[run.name] += int(np.count_nonzero(wanted.take(run.ordinals)))
            values[run.name] += run.values
        variety |= values
    return {name: _FieldUse(uses[name], variety[name]) for name in sorted(+uses)}


@per_segment()
def _runs(snapshot: Snapshot, segment: Segment) -> list[_Run]:
    runs, start = [], snapshot.layout.start_of[segment.id]
    owners = PassageMap(snapshot.passages().counts[start : start + segment.documents]).owners
    for postings in scan(snapshot.session, [segment], [0], FIELD_MARK, FIELD_MARK + LAST_TERM, False):
        first = 0
        for prefix, terms in groupby(postings.terms, lambda term: term[: term.index("\t") + 1]):
            last = first + sum(1 for _ in terms)
            ordinals = owners.take(postings.documents[postings.starts[first] : postings.starts[last]])
            runs.append(_Run(name_of(prefix), last - first, ordinals.astype(np.int32)))
            first = last
    return runs
