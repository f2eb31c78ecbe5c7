"""The documents whose ids look like a name, found in the ids' bytes without making a string of each."""

import numpy as np

from docindex.arrays import Ints, starts_of
from docindex.engine.snapshot import Snapshot
from docindex.segments.columns import Column


def ending_with(snapshot: Snapshot, ending: str) -> Ints:
    """The live slots whose ids end so."""
    wanted, data = ending.encode(), snapshot.column(Column.ID_BYTES)
    lengths = snapshot.column(Column.ID_LENGTHS)
    slots, ends = np.flatnonzero(snapshot.live() & (lengths >= len(wanted))), starts_of(lengths)[1:]
    for back, byte in enumerate(reversed(wanted), 1):
        if not len(slots := slots[data[ends[slots] - back] == byte]):
            break
    return slots


def most_alike(snapshot: Snapshot, name: str, count: int) -> Ints:
    """So many live slots, ascending: those whose ids share the most pairs of bytes with the name, for their length."""
    slots = np.flatnonzero(snapshot.live())
    if len(slots) <= count:
        return slots
    wanted, lengths = name.encode(), snapshot.column(Column.ID_LENGTHS).astype(np.int32)
    is_wanted = np.zeros(1 << 16, np.uint8)
    is_wanted[_pairs(wanted)[:-1]] = 1
    starts = starts_of(lengths)
    found = is_wanted[_pairs(snapshot.column(Column.ID_BYTES).tobytes())]
    found[starts[1:] - 1] = 0  # That pair reaches into the next id.
    shared = np.minimum(np.add.reduceat(found, starts[:-1], dtype=np.int32), len(wanted))
    shares = (shared / (lengths + len(wanted)))[slots]
    return slots[np.sort(shares.argpartition(-count)[-count:])]


def _pairs(data: bytes) -> Ints:
    """Each byte and the one after it as one number."""
    return np.ndarray(len(data), "<u2", data + b"\0\0", strides=(1,))
