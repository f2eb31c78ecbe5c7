"""Finding one's way in a single document: where its parts start, and where a query matches."""

from collections.abc import Iterator

import numpy as np

from docindex.arrays import Ints
from docindex.engine.passages import read_passages
from docindex.engine.snapshot import Snapshot
from docindex.outline import Outline, decode_outline
from docindex.results import Contents, Matches, Parts
from docindex.search.search import highlight, matching_passages
from docindex.segments.columns import Column

MAX_SEARCHED = 1_000_000
"""How many characters of a document's matching passages are searched for the matches themselves."""


def contents_of(snapshot: Snapshot, slot: int) -> Contents:
    own = snapshot.passages().of(np.array([slot]))
    [first] = read_passages(snapshot, [own.item(0)])
    outline = decode_outline(first.row.outline) or Outline()
    return Contents(snapshot.column(Column.PASSAGE_STARTS)[own].tolist(), outline.pages, outline.headings)


def matches_in(snapshot: Snapshot, slot: int, query: str, near: int) -> Matches:
    """The index tells which passages have a match, so the rest of a long document is never analysed."""
    own = snapshot.passages().of(np.array([slot]))
    matching = np.sort(np.array(matching_passages(snapshot, query, own), np.intp))
    searched = _nearest(snapshot, own, matching, near)
    passages = [one.passage for one in read_passages(snapshot, searched.tolist())]
    marked = highlight(snapshot, query, [passage.text for passage in passages])
    spans = [span for passage, parts in zip(passages, marked, strict=True) for span in _spans(parts, passage.start)]
    return Matches(spans, len(searched) == len(matching))


def _nearest(snapshot: Snapshot, own: Ints, matching: Ints, near: int) -> Ints:
    """As many of a document's matching passages as may be searched, from around that offset, ascending."""
    [first] = read_passages(snapshot, [own.item(0)])
    edges = np.append(snapshot.column(Column.PASSAGE_STARTS)[own].astype(np.int64), len(first.row.text))
    starts, lengths = edges[matching - own[0]], np.diff(edges)[matching - own[0]]
    order = np.abs(starts - near).argsort(kind="stable")
    order = order[lengths[order] <= MAX_SEARCHED]
    return np.sort(matching[order[lengths[order].cumsum() <= MAX_SEARCHED]])


def _spans(parts: Parts, start: int) -> Iterator[tuple[int, int]]:
    for text, is_match in parts:
        if is_match:
            yield start, start + len(text)
        start += len(text)
