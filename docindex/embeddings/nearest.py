"""Finding the vectors nearest to one, a partition at a time. There is no graph, so any filter applies before the top n.

A scan compares one bit a dimension, which says whether the vector is above its partition's mean there. The vectors that
share most bits with the query are then scored by all their bytes.
"""

from typing import NamedTuple

import numpy as np
import simsimd
from numpy.typing import NDArray

from docindex.arrays import NO_INTS, Floats, Ints, Mask
from docindex.engine.snapshot import Snapshot
from docindex.engine.vectors import PARTITION_VECTORS, Directory, Partition
from docindex.segments.vectors import Codes, Vectors
from docindex.store import vectors

SHORTLIST = 800
"""How many vectors of each partition are scored after the scan."""

EXACT_UP_TO = PARTITION_VECTORS
"""If no more vectors are eligible than this, all are scored."""

_MEAN_SAMPLE = 2_000


class _Loaded(NamedTuple):
    vectors: Vectors
    mean: Codes
    bits: NDArray[np.uint64]
    """A row for each 64 dimensions and a column for each vector, so that a scan runs along memory."""


class Candidates(NamedTuple):
    """The rows that may be hits."""

    mask: Mask
    size: int


def candidates_of(directory: Directory, eligible: Mask) -> Candidates:
    """Given which passages are eligible."""
    mask = np.append(eligible, False).take(directory.passages)  # A dead row's -1 takes the added item.
    return Candidates(mask, int(np.count_nonzero(mask)))


def nearest(
    snapshot: Snapshot, directory: Directory, query: Vectors, among: Candidates, exact: bool
) -> tuple[Ints, Floats]:
    """In no order, the passages of all candidates, or unless `exact` of the likely nearest, and their cosines."""
    passages, cosines = [NO_INTS], [np.empty(0, np.float32)]
    for partition in directory.partitions:
        if count := np.count_nonzero(mask := among.mask[partition.rows]):
            loaded = partition.cached(snapshot, _load)
            if exact or count <= 2 * SHORTLIST:
                rows: Ints = np.flatnonzero(mask)
            else:
                rows = _shortlist(loaded, query.codes, None if count == len(mask) else mask)
            passages.append(directory.passages[partition.rows].take(rows))
            cosines.append(_cosines(loaded.vectors, rows, query))
    return np.concatenate(passages), np.concatenate(cosines)


def vectors_of(snapshot: Snapshot, directory: Directory, passages: Ints) -> Vectors:
    """The vector is 0 for a passage that has none."""
    rows, found = directory.rows.take(passages), Vectors.zeros(len(passages), directory.model.dimensions)
    for partition in directory.partitions:
        if (own := (partition.rows.start <= rows) & (rows < partition.rows.stop)).any():
            found.put(own, partition.cached(snapshot, _load).vectors.take(rows[own] - partition.rows.start))
    return found


def cosines_of(stored: Vectors, query: Vectors) -> Floats:
    if not len(stored.scales):
        return stored.scales
    products = simsimd.cdist(query.codes, stored.codes, "dot", out_dtype="float32")
    cosines: Floats = np.asarray(products)[0] * stored.scales * query.scales
    return cosines


def _cosines(stored: Vectors, rows: Ints, query: Vectors) -> Floats:
    if 2 * len(rows) > len(stored.scales):  # Gathering so many would take longer than scoring the others too.
        return cosines_of(stored, query).take(rows)
    return cosines_of(Vectors(stored.codes.take(rows, axis=0), stored.scales.take(rows)), query)


def _shortlist(loaded: _Loaded, query: Codes, mask: Mask | None) -> Ints:
    distances = np.zeros(loaded.bits.shape[1], np.uint16)
    for words, wanted in zip(loaded.bits, _bits(query, loaded.mean)[0], strict=True):
        distances += np.bitwise_count(words ^ wanted)
    if mask is not None:
        distances |= ~mask * np.uint16(0x8000)
    return np.flatnonzero(distances <= np.partition(distances, SHORTLIST)[SHORTLIST])


def _bits(codes: Codes, mean: Codes) -> NDArray[np.uint64]:
    packed = np.zeros((len(codes), -(-len(mean) // 64) * 8), np.uint8)
    packed[:, : -(-len(mean) // 8)] = np.packbits(codes > mean, axis=1)
    return packed.view(np.uint64)


def _load(snapshot: Snapshot, partition: Partition) -> tuple[_Loaded, int]:
    stored = vectors.read_vectors(snapshot.session, partition.model, partition.blocks)
    if not len(stored.codes) == len(stored.scales) == partition.rows.stop - partition.rows.start:
        raise snapshot.damage("a block of vectors has a wrong size")
    mean = np.floor(stored.codes[:: len(stored.codes) // _MEAN_SAMPLE + 1].mean(axis=0)).astype(np.int8)
    bits = np.ascontiguousarray(_bits(stored.codes, mean).T)
    return _Loaded(stored, mean, bits), stored.codes.nbytes + stored.scales.nbytes + bits.nbytes
