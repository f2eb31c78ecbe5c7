"""A segment holds the postings and columns of a run of documents. Once written, only its list of dead changes."""

from typing import NamedTuple

import numpy as np

from docindex.arrays import Ints
from docindex.segments.blocks import Block, from_blocks
from docindex.segments.columns import Column, decode
from docindex.segments.packing import pack, unpack
from docindex.segments.passages import PassageMap
from docindex.segments.postings import Postings


class Spellings(NamedTuple):
    """Ascending terms, and a readable word for each. Each ends in NUL: as lists, they would take six times the room."""

    terms: str
    words: str

    def as_lists(self) -> tuple[list[str], list[str]]:
        return self.terms.split("\0")[:-1], self.words.split("\0")[:-1]


class NewSegment(NamedTuple):
    """A batch of documents, inverted and ready to commit."""

    blocks: list[Block]
    columns: dict[Column, bytes]
    novel: Spellings
    repeated: Spellings
    """Its terms. The repeated ones are in an earlier segment from the same inverter too."""
    starts_series: bool
    """Whether the inverter remembered no earlier segment."""

    def by_document(self) -> Postings:
        """All its postings, as those of whole documents."""
        counts, positions = (
            decode(name, self.columns[name]) for name in (Column.PASSAGE_COUNTS, Column.PASSAGE_POSITIONS)
        )
        return PassageMap(counts).by_document(from_blocks(self.blocks), positions) if self.blocks else Postings.empty()


class NumberedSegment(NamedTuple):
    """A new segment whose documents have rows."""

    inverted: NewSegment
    numbers: Ints
    """Ascending."""
    source_ids: Ints


class Segment(NamedTuple):
    """A stored segment. Segments never overlap in document numbers, so their order is that of their documents."""

    id: int
    token: int
    """Random, because ids repeat after a rollback or a restore."""
    first_number: int
    last_number: int
    documents: int
    """How many it was written with, the dead among them."""
    size: int
    """The sum of its blocks' sizes."""
    dead_count: int
    dead: bytes

    def dead_numbers(self) -> Ints:
        return self.first_number + np.cumsum(unpack(self.dead), dtype=np.int64)

    def with_dead(self, numbers: Ints) -> "Segment":
        """The segment with these documents dead too. Numbers outside its range are ignored."""
        own = numbers[(self.first_number <= numbers) & (numbers <= self.last_number)]
        if not len(own):
            return self
        dead = np.sort(np.concatenate([self.dead_numbers(), own]), kind="stable")
        return self._replace(dead_count=len(dead), dead=pack(np.diff(dead, prepend=self.first_number)))


NO_DEAD = pack(np.empty(0, np.int64))
