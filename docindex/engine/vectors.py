"""Which stored vector stands for which passage, as of one commit.

Like a posting, a vector whose document is removed or replaced is dead at once, and stays until its block is rewritten.
Until then a passage with the same text can take it over.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from docindex.arrays import NO_INTS, Ints, parts_of, starts_of
from docindex.engine.caches import per_commit
from docindex.engine.passages import read_passages
from docindex.engine.snapshot import Snapshot
from docindex.segments.vectors import KEY_BYTES, Keys, Vectors
from docindex.store import vectors
from docindex.store.models import Model
from docindex.store.vectors import VectorBlock

T = TypeVar("T")

PARTITION_VECTORS = 32_768


class Partition(NamedTuple):
    """Neighbouring blocks that are read, cached and searched as one. New blocks change only the last partition."""

    model: Model
    blocks: tuple[VectorBlock, ...]
    rows: slice

    def cached(self, snapshot: Snapshot, read: Callable[[Snapshot, "Partition"], tuple[T, int]]) -> T:
        """What `read` gives, with its size in bytes. It is kept, within the cache's limit, while the blocks stand."""
        cache, key = snapshot.caches.lasting, (read, self.model.id, self.rows.start // PARTITION_VECTORS)
        held: tuple[tuple[VectorBlock, ...], T] | None = cache.get(key)
        if held is None or held[0] != self.blocks:
            value, size = read(snapshot, self)
            held = self.blocks, value
            if size < cache.limit:
                cache.put(key, held, size)
        return held[1]


@dataclass(frozen=True)
class Directory:
    """A model's vectors are numbered as rows, from 0, in the order of their blocks."""

    model: Model
    blocks: list[VectorBlock]
    starts: Ints
    """Each block's first row, and at last the number of rows."""
    partitions: list[Partition]
    passages: Ints
    """Each row's passage, or -1 if the vector is dead."""
    rows: Ints
    """Each passage's row, or -1 if it has no vector."""

    def keys(self, snapshot: Snapshot) -> Iterator[tuple[Partition, Keys]]:
        return ((partition, partition.cached(snapshot, _read_keys)) for partition in self.partitions)

    def read(self, snapshot: Snapshot, rows: Ints) -> Vectors:
        """The vectors in these rows, from the database, a block at a time."""
        found, holders = Vectors.zeros(len(rows), self.model.dimensions), self.starts.searchsorted(rows, "right") - 1
        for block in np.unique(holders).tolist():
            own, stored = holders == block, vectors.read_vectors(snapshot.session, self.model, [self.blocks[block]])
            found.put(own, stored.take(rows[own] - self.starts[block]))
        return found

    def block_rows(self) -> Iterator[tuple[VectorBlock, slice]]:
        return zip(self.blocks, (slice(*ends) for ends in pairwise(self.starts.tolist())), strict=True)


@per_commit
def directory_of(snapshot: Snapshot, model: Model) -> Directory:
    blocks = vectors.list_blocks(snapshot.session, model)
    starts = starts_of([block.size for block in blocks])
    partitions = [
        Partition(model, tuple(blocks[first:end]), slice(starts.item(first), starts.item(end)))
        for first, end in parts_of(np.diff(starts), PARTITION_VECTORS)
    ]
    keys = (partition.cached(snapshot, _read_keys) for partition in partitions)
    passages = np.concatenate([NO_INTS, *(passages_of(snapshot, own) for own in keys)])
    if len(passages) != starts[-1]:
        raise snapshot.damage("a block of vectors has a wrong size")
    rows = np.full(snapshot.passages().total + 1, -1)  # The dead write to the spare last item.
    np.maximum.at(rows, passages, np.arange(len(passages)))
    passages[rows.take(passages) != np.arange(len(passages))] = -1  # Two runs may have embedded the same passage.
    return Directory(model, blocks, starts, partitions, passages, rows[:-1])


def passages_of(snapshot: Snapshot, keys: Keys) -> Ints:
    """The live passage that each key names, or -1."""
    if not (snapshot.layout.slots and len(keys.numbers)):
        return np.full(len(keys.numbers), -1)
    (slots, is_live), passages = snapshot.slots_of(keys.numbers), snapshot.passages()
    return np.where(is_live & (keys.ordinals < passages.counts.take(slots)), passages.firsts[slots] + keys.ordinals, -1)


def unembedded(snapshot: Snapshot, model: Model) -> Ints:
    """The live passages that have no vector, ascending."""
    return np.flatnonzero(snapshot.live_passages() & (directory_of(snapshot, model).rows < 0))


def texts_to_embed(snapshot: Snapshot, passages: Sequence[int]) -> list[str]:
    """Each live passage's text, under its document's title and its heading."""
    texts: list[str] = []
    for first in range(0, len(passages), 64):  # Their whole documents are read.
        for row, passage, _ in read_passages(snapshot, list(passages[first : first + 64])):
            texts.append("\n".join(dict.fromkeys(filter(None, (row.title, passage.heading, passage.text.strip())))))
    return texts


def _read_keys(snapshot: Snapshot, partition: Partition) -> tuple[Keys, int]:
    keys = vectors.read_keys(snapshot.session, partition.model, partition.blocks)
    return keys, KEY_BYTES * len(keys.numbers)
