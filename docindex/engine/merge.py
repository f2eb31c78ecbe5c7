"""Rewriting neighbouring segments as one, without their dead."""

from collections.abc import Iterator
from tempfile import SpooledTemporaryFile
from typing import Self

import msgspec
import numpy as np

from docindex.arrays import Ints, Mask, starts_of
from docindex.engine.scan import scan
from docindex.errors import DamagedIndexError, StorageError
from docindex.fields import FIRST_WORD_TERM, LAST_TERM
from docindex.segments.blocks import Block, to_blocks
from docindex.segments.columns import Column, decode, encode, keep_live
from docindex.segments.layout import Layout
from docindex.segments.passages import PassageMap
from docindex.segments.segment import Segment
from docindex.store import segments
from docindex.store.database import Session

_MEMORY_BYTES = 64 << 20
_decode_blocks = msgspec.msgpack.Decoder(list[Block]).decode


class Merge:
    """A merged segment that waits to be committed. A large one waits in a temporary file."""

    def __init__(self, session: Session, inputs: tuple[Segment, ...]) -> None:
        self.inputs = inputs
        self.size = 0
        self.emptied_terms: list[str] = []
        """The terms that only dead documents had."""
        self._spool = SpooledTemporaryFile(_MEMORY_BYTES)  # noqa: SIM115
        self._lengths: list[int] = []
        layout = Layout(inputs)
        stored = segments.read_columns(session, layout.ids, Column)
        if len(stored) != len(inputs) * len(Column):
            raise DamagedIndexError(
                f"{session.database.name} is damaged: a segment lacks a column. Run `docindex reindex`."
            )
        parts = [{column: decode(column, stored[segment.id, column]) for column in Column} for segment in inputs]
        gaps = [part[Column.NUMBER_GAPS] for part in parts]
        numbers = layout.numbers(gaps)
        live = layout.live(gaps)
        self.numbers: Ints = numbers[live]
        self.columns = {name: encode(name, values) for name, values in keep_live(parts, numbers, live).items()}
        passages = PassageMap(np.concatenate([part[Column.PASSAGE_COUNTS] for part in parts]))
        self._merge_postings(session, passages.firsts_of(layout.starts), passages.spread(live))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._spool.close()

    def blocks(self) -> Iterator[Block]:
        self._spool.seek(0)
        for length in self._lengths:
            yield from _decode_blocks(self._spool.read(length))

    def _merge_postings(self, session: Session, firsts: list[int], live: Mask) -> None:
        """Given each input's first passage, and which passages are alive."""
        renumbered, has_dead = starts_of(live), not live.all()
        for postings in scan(session, self.inputs, firsts, "", LAST_TERM, positions=True):
            if has_dead:
                kept = postings.where(live.take(postings.documents))
                kept.documents = renumbered.take(kept.documents)
                emptied = set(postings.terms).difference(kept.terms)
                self.emptied_terms += sorted(term for term in emptied if term > FIRST_WORD_TERM)
                postings = kept
            postings.frequencies = postings.frequencies.astype(np.int32)
            self._put_aside(to_blocks(postings))

    def _put_aside(self, blocks: list[Block]) -> None:
        self.size += sum(block.size for block in blocks)
        try:
            self._lengths.append(self._spool.write(msgspec.msgpack.encode(blocks)))
        except OSError as error:
            raise StorageError(f"Cannot merge segments: {error.strerror}. Make room in TMPDIR.") from None
