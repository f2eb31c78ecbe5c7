"""Blocks of vectors. A block never changes: it is only written and deleted."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, Select, bindparam, delete, func, select

from docindex.segments.vectors import BLOCK_VECTORS, Keys, Vectors, checksum_of
from docindex.store.database import Row, Session
from docindex.store.models import Model
from docindex.store.statements import Prepared, listed
from docindex.store.tables import vectors

_column = vectors.c


class VectorBlock(NamedTuple):
    id: int
    """Later blocks have higher ids."""
    checksum: int
    """Of its content, so it also names the block in caches."""
    size: int
    """How many vectors it has."""


def _in_blocks(*columns: Any) -> Select[*tuple[Any, ...]]:
    is_wanted = _column.model_id == bindparam("model"), _column.id.in_(listed("blocks", BigInteger))
    return select(_column.id, *columns).where(*is_wanted)


_select_blocks = Prepared(
    lambda: select(_column.id, _column.checksum, _column.size).where(_column.model_id == bindparam("model"))
)
_select_keys = Prepared(lambda: _in_blocks(_column.passages))
_select_vectors = Prepared(lambda: _in_blocks(_column.codes, _column.scales))


def list_blocks(session: Session, model: Model) -> list[VectorBlock]:
    """Oldest first."""
    return sorted(map(VectorBlock._make, session.run(_select_blocks, model=model.id)))


def read_keys(session: Session, model: Model, blocks: Iterable[VectorBlock]) -> Keys:
    return Keys.unpack([keys for _, keys in _read(session, _select_keys, model, blocks)])


def read_vectors(session: Session, model: Model, blocks: Iterable[VectorBlock]) -> Vectors:
    rows = _read(session, _select_vectors, model, blocks)
    return Vectors.unpack([row[1] for row in rows], [row[2] for row in rows], model.dimensions)


def is_intact(session: Session, model: Model, block: VectorBlock) -> bool:
    [(_, keys)], [(_, codes, scales)] = (_read(session, one, model, [block]) for one in (_select_keys, _select_vectors))
    sizes_agree = len(scales) == 4 * block.size and len(codes) == model.dimensions * block.size
    return sizes_agree and checksum_of(keys, codes, scales) == block.checksum


def append_vectors(session: Session, model: Model, keys: Keys, new: Vectors) -> None:
    [(last,)] = session.run(select(func.max(_column.id)).where(_column.model_id == model.id))
    for id_, first in enumerate(range(0, len(new.scales), BLOCK_VECTORS), (last or 0) + 1):
        rows = slice(first, first + BLOCK_VECTORS)
        packed = keys.take(rows).pack(), *new.take(rows).pack()
        values = model.id, id_, checksum_of(*packed), len(new.scales[rows]), *packed
        session.insert(vectors, {column.name: [value] for column, value in zip(_column, values, strict=True)})


def delete_blocks(session: Session, model: Model, blocks: Iterable[VectorBlock]) -> None:
    statement = delete(vectors).where(_column.model_id == model.id, _column.id.in_(listed("blocks", BigInteger)))
    session.run(statement, blocks=[block.id for block in blocks])


def delete_strays(session: Session, known: Iterable[Model]) -> None:
    session.run(delete(vectors).where(_column.model_id.not_in([model.id for model in known])))


def _read(session: Session, statement: Prepared, model: Model, blocks: Iterable[VectorBlock]) -> list[Row]:
    return sorted(session.run(statement, model=model.id, blocks=[block.id for block in blocks]))
