"""Which fields documents have, and how often. After a commit, only new segments are read."""

from collections import Counter
from itertools import groupby
from typing import NamedTuple

import numpy as np

from docindex.arrays import Ints
from docindex.engine.scan import scan
from docindex.engine.snapshot import Snapshot
from docindex.fields import FIELD_MARK, LAST_TERM, name_of
from docindex.segments.layout import Layout
from docindex.segments.segment import Segment


class FieldUse(NamedTuple):
    uses: int
    """How often live documents have a value."""
    variety: int
    """The most distinct values in any one segment, those of dead documents among them."""


class _Run(NamedTuple):
    """Successive values of one field in one segment, and the places in it of the documents that have them."""

    name: str
    values: int
    places: Ints


def field_use(snapshot: Snapshot) -> dict[str, FieldUse]:
    """Of each field that a live document has, by its name in lower case, in order."""

    def add_up() -> dict[str, FieldUse]:
        uses, variety = Counter[str](), Counter[str]()
        for segment in snapshot.layout.segments:
            live, values = snapshot.live()[snapshot.layout.start_of[segment.id] :], Counter[str]()
            for run in _runs(snapshot, segment):
                uses[run.name] += int(np.count_nonzero(live.take(run.places)))
                values[run.name] += run.values
            variety |= values
        return {name: FieldUse(uses[name], variety[name]) for name in sorted(+uses)}

    return snapshot.remember(FieldUse, add_up)


def _runs(snapshot: Snapshot, segment: Segment) -> list[_Run]:
    known, key = snapshot.view.by_segment, (segment.token, _Run)
    if key not in known:
        runs = []
        for postings in scan(snapshot.session, Layout((segment,)), FIELD_MARK, FIELD_MARK + LAST_TERM, False):
            first = 0
            for name, terms in groupby(postings.terms, lambda term: term[: term.index("\t") + 1]):
                last = first + sum(1 for _ in terms)
                places = postings.documents[postings.starts[first] : postings.starts[last]]
                runs.append(_Run(name_of(name), last - first, places.astype(np.int32)))
                first = last
        known[key] = runs
    return known[key]  # type: ignore[no-any-return]
