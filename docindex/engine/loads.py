"""A load is the batches that become one segment and one commit."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count

from docindex.documents import Batch

LOAD_BYTES = 46_000_000
"""About how much text goes into a segment. Adding it takes some ten times as much memory."""

LOAD_SECONDS = 20
"""Slow input ends a load with the first batch after this long, so that an interruption costs little."""

_DOCUMENT_BYTES = 40
_FIELD_WEIGHT = 3
"""Values of fields repeat less than words do, and each distinct one takes memory."""

_SAMPLE = 200

Load = list[Batch]


def loads_of(batches: Iterable[Batch]) -> Iterator[tuple[Load, bool]]:
    """Each load, in which no id repeats, and whether it is known to be the last. The batches are used up."""
    load: Load = []
    size, deadline = 0, time.monotonic() + LOAD_SECONDS
    for batch in batches:
        if load and load[-1].source == batch.source:
            load[-1].extend(batch)
        else:
            load.append(batch.take(range(len(batch))))  # A copy, or whoever still has the batch would keep the load.
        size += weight_of(batch.texts) + weight_of(list(filter(None, batch.titles))) + _DOCUMENT_BYTES * len(batch)
        size += _FIELD_WEIGHT * len(str(batch.fields[0])) * len(batch) if len(batch) else 0
        if size >= LOAD_BYTES or time.monotonic() > deadline:
            yield _without_repeats(load), False
            load, size, deadline = [], 0, time.monotonic() + LOAD_SECONDS
    yield _without_repeats(load), True


def weight_of(texts: list[str]) -> int:
    """The bytes of English that take as much memory to invert. Chinese has three bytes and two terms a character."""
    sample = "".join([text[:_SAMPLE] for text in texts[:: len(texts) // _SAMPLE + 1]])
    extra_bytes = len(sample.encode()) / len(sample) - 1 if sample else 0
    return round(sum(map(len, texts)) * (1 + 3 * extra_bytes**2))


def has_huge_document(load: Load) -> bool:
    """Whether one document has made the load far larger than usual."""
    return max(max(map(len, batch.texts)) for batch in load) > LOAD_BYTES // 2


def as_one(load: Load) -> Batch:
    """All the documents, for work that does not care about their sources."""
    if len(load) == 1:
        return load[0]
    return Batch("", *(list(chain(*lists)) for lists in zip(*(batch.columns for batch in load), strict=True)))


def by_source(load: Load) -> list[tuple[Sequence[int], Batch]]:
    """One batch for each source, however often the sources take turns, and its documents' ordinals in the load."""
    if len(load) <= 1:
        return [(range(len(batch)), batch) for batch in load]
    ordinals: defaultdict[str, list[int]] = defaultdict(list)
    for at, source in enumerate(batch.source for batch in load for _ in batch.ids):
        ordinals[source].append(at)
    whole = as_one(load)
    return [(own, replace(whole.take(own), source=source)) for source, own in ordinals.items()]


def without(load: Load, ordinals: set[int]) -> Load:
    """The load without the documents that have these ordinals in it."""
    if not ordinals:
        return load
    kept, at = [], count()
    for batch in load:
        if rows := [row for row in range(len(batch)) if next(at) not in ordinals]:
            kept.append(batch.take(rows))
    return kept


def _without_repeats(load: Load) -> Load:
    """The load with only the last document of each id."""
    seen: dict[str, set[str]] = {}
    kept = []
    for batch in reversed(load):
        later = seen.setdefault(batch.source, set())
        if len(ids := set(batch.ids)) < len(batch) or not later.isdisjoint(ids):
            last_rows = {id_: row for row, id_ in enumerate(batch.ids) if id_ not in later}
            batch = batch.take(sorted(last_rows.values()))
        if len(load) > 1:
            later |= ids
        kept.append(batch)
    return [batch for batch in reversed(kept) if len(batch)]
