"""A view, and the transaction from which whatever it lacks is read."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from docindex.arrays import NO_INTS, Ints, Mask, locate
from docindex.engine.scan import scan
from docindex.engine.view import View
from docindex.errors import DamagedIndexError
from docindex.fields import FIRST_WORD_TERM, LAST_TERM
from docindex.segments.columns import Column, decode, expand_sources
from docindex.segments.layout import dead_places
from docindex.segments.postings import Postings
from docindex.store import documents, segments, sources, terms
from docindex.store.documents import DocumentRow
from docindex.store.session import Session

T = TypeVar("T")

_ROWS_AT_ONCE = 2_000
_TOKENS_AT_ONCE = 1_000_000


class Snapshot:
    """Arrays that it returns are shared, and must not be changed. As a context manager, it ends its transaction."""

    __slots__ = ("layout", "session", "view")

    def __init__(self, session: Session, view: View) -> None:
        self.session = session
        self.view = view
        self.layout = view.layout

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.session.end()

    def remember(self, key: Hashable, work_out: Callable[[], T]) -> T:
        """Work something out once for each commit."""
        known = self.view.known
        if key not in known:
            known[key] = work_out()
        value: T = known[key]
        return value

    def segment_columns(self, column: Column) -> list[NDArray[Any]]:
        """The column of each segment."""
        known, stored = self.view.by_segment, self.layout.segments
        if missing := [segment for segment in stored if (segment.token, column) not in known]:
            # The gaps are small and nearly always wanted, so they come along and save a round trip.
            names = {column, Column.NUMBER_GAPS}
            data = segments.read_columns(self.session, [segment.id for segment in missing], names)
            if len(data) != len(missing) * len(names):
                raise self.damage("a segment lacks a column")
            known |= {(one.token, name): decode(name, data[one.id, name]) for one in missing for name in names}
        return [known[segment.token, column] for segment in stored]

    def column(self, column: Column) -> NDArray[Any]:
        """A value for each slot."""
        return self.remember(column, lambda: np.concatenate(self.segment_columns(column) or [NO_INTS]))

    def numbers(self) -> Ints:
        """Each slot's document number, ascending."""
        return self.remember("numbers", lambda: self.layout.numbers(self.segment_columns(Column.NUMBER_GAPS)))

    def source_ids(self) -> Ints:
        """Each slot's source."""
        return self.remember("source ids", lambda: expand_sources(self.column(Column.SOURCES)))

    def source_names(self) -> dict[int, str]:
        return self.remember("source names", lambda: sources.source_names(self.session))

    def live(self) -> Mask:
        """Which slots hold a document that has been neither removed nor replaced."""
        return self.remember("live", self._find_live)

    def slots_of(self, numbers: Ints) -> tuple[Ints, Mask]:
        """Each number's slot, and whether it is that of a live document."""
        slots, found = locate(self.numbers(), numbers)
        return slots, found & self.live()[slots] if self.layout.slots else found

    def rows(self, slots: Ints | list[int], text: bool = False) -> list[DocumentRow]:
        """The documents in these live slots, in the same order."""
        numbers = self.numbers()[slots].tolist() if len(slots) else []
        found = documents.by_number(self.session, numbers, text) if numbers else {}
        try:
            return [found[number] for number in numbers]
        except KeyError as error:
            raise self.damage(f"document number {error} has postings but no row") from None

    def row_batches(self, slots: Ints, text: bool = False) -> Iterator[list[DocumentRow]]:
        """Like `rows`, a few megabytes at a time."""
        sizes = self.column(Column.LENGTHS_WITH_STOP_WORDS)[slots].astype(np.int64) + _TOKENS_AT_ONCE // _ROWS_AT_ONCE
        cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // _TOKENS_AT_ONCE)) + 1
        return (self.rows(part, text) for part in np.split(slots, cuts) if len(part))

    def scan(
        self, after: str = FIRST_WORD_TERM, through: str = LAST_TERM, positions: bool = False
    ) -> Iterator[Postings]:
        """The live postings, by slot, of the terms with `after < term <= through`: by default, those of all words.

        They come in the order of their terms, a few million at a time. No term's list is split.
        """
        live = self.live() if self.layout.count < self.layout.slots else None
        for postings in scan(self.session, self.layout, after, through, positions):
            yield postings if live is None else postings.where(live.take(postings.documents))

    def words(self, wanted: list[str]) -> list[str]:
        """A word that people wrote for each term."""
        found = terms.words_of(self.session, wanted) if wanted else {}
        return [found.get(term, term) for term in wanted]

    def damage(self, cause: str) -> DamagedIndexError:
        return DamagedIndexError(f"{self.session.database.name} is damaged: {cause}. Run `docindex reindex`.")

    def _find_live(self) -> Mask:
        if self.layout.count == self.layout.slots:
            return self.layout.live({})
        pairs = zip(self.layout.segments, self.segment_columns(Column.NUMBER_GAPS), strict=True)
        return self.layout.live(
            {segment.id: dead_places(segment, gaps) for segment, gaps in pairs if segment.dead_count}
        )
