"""Rewriting and verifying blocks of vectors, for merges, `optimize`, `copy`, `reindex` and `check`."""

from collections.abc import Iterator

import numpy as np

from docindex.arrays import Mask, parts_of
from docindex.engine.snapshot import Snapshot
from docindex.engine.vectors import Directory, directory_of, passages_of, texts_to_embed
from docindex.segments.vectors import BLOCK_VECTORS, Keys, digests_of
from docindex.store import tables, vectors
from docindex.store.database import Session
from docindex.store.models import Model
from docindex.store.paging import count_rows
from docindex.store.vectors import VectorBlock

_MOST_SPARSE_BLOCKS = 16
_BLOCKS_AT_ONCE = 16

Rewrite = list[tuple[VectorBlock, Mask]]
"""Blocks, each with which of its vectors to keep."""


def due_merge(snapshot: Snapshot, model: Model) -> Rewrite:
    """The blocks that are less than half full of live vectors, once they are many or hold a block's worth of dead."""
    sparse = [one for one in _blocks(directory_of(snapshot, model)) if 2 * one[1].sum() < BLOCK_VECTORS]
    is_due = len(sparse) > _MOST_SPARSE_BLOCKS or sum((~live).sum() for _, live in sparse) >= BLOCK_VECTORS
    return sparse if is_due else []


def rewrite(snapshot: Snapshot, model: Model, blocks: Rewrite) -> None:
    """Replace the blocks by full ones. The snapshot is a transaction's, and is out of date afterwards."""
    _append_kept(snapshot.session, snapshot.session, model, blocks)
    vectors.delete_blocks(snapshot.session, model, [block for block, _ in blocks])


def erase_dead(snapshot: Snapshot) -> None:
    for directory in [directory_of(snapshot, model) for model in snapshot.models()]:
        rewrite(snapshot, directory.model, [one for one in _blocks(directory) if one[1].sum() < BLOCK_VECTORS])


def copy_live(snapshot: Snapshot, target: Session) -> None:
    for model in snapshot.models():
        _append_kept(snapshot.session, target, model, _blocks(directory_of(snapshot, model)))


def drop_unsound(snapshot: Snapshot) -> None:
    """Keep only the vectors that are intact and were made from the text that their passage has now."""
    session = snapshot.session
    vectors.delete_strays(session, snapshot.models())
    for model in snapshot.models():
        for block in vectors.list_blocks(session, model):
            if not vectors.is_intact(session, model, block):
                vectors.delete_blocks(session, model, [block])
            elif (stale := _stale(snapshot, vectors.read_keys(session, model, [block]))).any():
                rewrite(snapshot, model, [(block, ~stale)])


def problems(snapshot: Snapshot) -> Iterator[str]:
    session, blocks = snapshot.session, 0
    for model in snapshot.models():
        for block in vectors.list_blocks(session, model):
            blocks += 1
            if not vectors.is_intact(session, model, block):
                yield f"Block {block.id} of vectors does not agree with its checksum."
            elif stale := _stale(snapshot, vectors.read_keys(session, model, [block])).sum():
                yield f"Block {block.id} has {stale:,} vectors that were not made from their passages' text."
    if count_rows(session, tables.vectors) != blocks:
        yield 'The table "vectors" has rows that belong to no model.'


def _stale(snapshot: Snapshot, keys: Keys) -> Mask:
    """Which vectors of live documents stand for a passage that they lack, or for another text."""
    passages, stale = passages_of(snapshot, keys), snapshot.slots_of(keys.numbers)[1].copy()
    found = passages >= 0
    stale[found] = digests_of(texts_to_embed(snapshot, passages[found].tolist())) != keys.digests[found]
    return stale


def _blocks(directory: Directory) -> Rewrite:
    return [(block, directory.passages[rows] >= 0) for block, rows in directory.block_rows()]


def _append_kept(source: Session, target: Session, model: Model, blocks: Rewrite) -> None:
    for first, end in parts_of(np.array([block.size for block, _ in blocks], int), _BLOCKS_AT_ONCE * BLOCK_VECTORS):
        some, masks = zip(*blocks[first:end], strict=True)
        if (kept := np.concatenate(masks)).any():
            keys, stored = vectors.read_keys(source, model, some), vectors.read_vectors(source, model, some)
            vectors.append_vectors(target, model, keys.take(kept), stored.take(kept))
