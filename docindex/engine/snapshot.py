"""The index as of one commit, as arrays with an item for each slot."""

from collections.abc import Callable, Hashable, Iterator
from itertools import accumulate
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from docindex.analysis.analyzer import STOP_MARK, Analyzer
from docindex.arrays import Ints, Mask, locate, parts_of, starts_of
from docindex.engine.caches import Cache, Caches, per_commit, per_segment
from docindex.engine.scan import scan
from docindex.engine.settings import Analysis
from docindex.errors import DamagedIndexError
from docindex.fields import FIRST_WORD_TERM, LAST_TERM
from docindex.segments.columns import Column, decode, expand_sources
from docindex.segments.layout import Layout
from docindex.segments.passages import PassageMap
from docindex.segments.postings import Postings
from docindex.segments.segment import Segment
from docindex.store import documents, segments, sources
from docindex.store.database import Session
from docindex.store.documents import DocumentRow
from docindex.store.models import Model, read_models
from docindex.store.state import State

_ROWS_AT_ONCE = 2_000
_TOKENS_AT_ONCE = 1_000_000

_OF_EVERY_QUERY = {
    Column.NUMBER_GAPS,
    Column.PASSAGE_COUNTS,
    Column.PASSAGE_STARTS,
    Column.PASSAGE_NORMS,
    Column.PASSAGE_IS_NAVIGATION,
    Column.HAS_CONTEXT,
}
"""Columns that are read together, in one round trip."""


class View(NamedTuple):
    """What this process knows about one commit. All snapshots of that commit share it."""

    analysis: Analysis
    layout: Layout
    caches: Caches
    state: State

    @classmethod
    def first(cls, state: State, analysis: Analysis, cache: Cache[Any]) -> Self:
        return cls(analysis, Layout(state.segments), Caches(cache), state)

    def next(self, state: State, analysis: Analysis) -> "View":
        """The view of another commit, which takes over whatever still holds."""
        layout = self.layout
        if state.segments != layout.segments:
            self.caches.lasting.charge(layout.nbytes)  # The cached term lists keep their layout alive.
            layout = Layout(state.segments)
        return View(analysis, layout, self.caches.next(layout.continuing(self.layout)), state)


class Snapshot:
    """A view, and a transaction that reads whatever the view lacks. As a context manager, it ends the transaction.

    The arrays that it returns are shared, and must not be changed.
    """

    __slots__ = ("analysis", "caches", "layout", "session", "view")

    def __init__(self, session: Session, view: View) -> None:
        self.session = session
        self._see(view)

    def _see(self, view: View) -> None:
        self.view, self.analysis, self.layout, self.caches = view, view.analysis, view.layout, view.caches

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.session.end()

    @property
    def analyzer(self) -> Analyzer:
        return self.analysis.analyzer

    @property
    def has_removals(self) -> bool:
        """Whether any document has ever been removed or replaced."""
        return self.layout.count < self.view.state.next_number - 1

    def segment_columns(self, column: Column) -> list[NDArray[Any]]:
        """The column of each segment."""
        known, stored = self.caches.of_segments, self.layout.segments
        if missing := [segment for segment in stored if (segment.token, column) not in known]:
            names = _OF_EVERY_QUERY if column in _OF_EVERY_QUERY else {column}
            data = segments.read_columns(self.session, [segment.id for segment in missing], names)
            if len(data) != len(missing) * len(names):
                raise self.damage("a segment lacks a column")
            known |= {(one.token, name): decode(name, data[one.id, name]) for one in missing for name in names}
        return [known[segment.token, column] for segment in stored]

    @per_commit
    def column(self, column: Column) -> NDArray[Any]:
        """The column of all segments, end to end."""
        return self._joined(column, column, lambda _, values: values)

    @per_commit
    def starts(self, column: Column) -> Ints:
        """Where each run starts, given this column of their lengths, and at last where they end."""
        totals = self.totals(column)

        def starts(at: int, lengths: Ints) -> Ints:
            own = starts_of(lengths)[bool(at) :]
            own += totals[at]
            return own

        return self._joined((column, "starts"), column, starts) if self.layout.slots else starts_of([])

    @per_commit
    def totals(self, column: Column) -> list[int]:
        """The sum of the column over the segments before each one, and at last over all."""
        self.segment_columns(column)
        return list(accumulate([self._total(segment, column) for segment in self.layout.segments], initial=0))

    @per_segment()
    def _total(self, segment: Segment, column: Column) -> int:
        return int(self.caches.of_segments[segment.token, column].sum())

    def _joined(
        self, name: Hashable, column: Column, part: Callable[[int, NDArray[Any]], NDArray[Any]]
    ) -> NDArray[Any]:
        """What `part` makes of each segment's place and its column, end to end."""
        own = self.segment_columns(column)
        return self.caches.joined(name, self.layout, lambda first: [part(at, own[at]) for at in range(first, len(own))])

    @per_commit
    def numbers(self) -> Ints:
        """Each slot's document number, ascending."""
        return self._joined("numbers", Column.NUMBER_GAPS, self.layout.numbers_in)

    @per_commit
    def passages(self) -> PassageMap:
        column, slots = Column.PASSAGE_COUNTS, self.layout.starts
        owners = self._joined("owners", column, lambda at, counts: np.arange(*slots[at : at + 2]).repeat(counts))
        return PassageMap.with_known(self.column(column), self.starts(column), owners)

    @per_commit
    def first_passages(self) -> list[int]:
        """Each segment's first passage, and at last the number of passages."""
        return self.totals(Column.PASSAGE_COUNTS)

    @per_commit
    def live_passages(self) -> Mask:
        passages = self.passages()
        if not passages.any_cut:
            return self.live()
        live = np.ones(passages.total, np.bool_)
        live[passages.of(np.flatnonzero(~self.live()))] = False
        return live

    @per_commit
    def has_context(self) -> bool:
        return bool(self.column(Column.HAS_CONTEXT).any())

    @per_commit
    def models(self) -> tuple[Model, ...]:
        """Those that have vectors here, the finished one first."""
        return read_models(self.session) if self.view.state.may_have_models else ()

    @per_commit
    def source_ids(self) -> Ints:
        """Each slot's source."""
        return self._joined("source ids", Column.SOURCES, lambda _, runs: expand_sources(runs))

    @per_commit
    def source_names(self) -> dict[int, str]:
        return sources.source_names(self.session)

    @per_commit
    def source_sizes(self) -> dict[str, int]:
        """How many documents each source has, by name."""
        counts = dict(enumerate(np.bincount(self.source_ids()[self.live()]).tolist()))
        return {name: counts.get(id_, 0) for id_, name in self.source_names().items()}

    @per_commit
    def live(self) -> Mask:
        """Which slots hold a document that has been neither removed nor replaced."""
        has_dead = self.layout.count < self.layout.slots
        return self.layout.live(self.segment_columns(Column.NUMBER_GAPS) if has_dead else ())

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
        return (self.rows(some, text) for some in self.batches(slots))

    def batches(self, slots: Ints) -> Iterator[Ints]:
        """Runs of the slots whose texts come to a few megabytes."""
        sizes = self.column(Column.LENGTHS_WITH_STOP_WORDS)[slots].astype(np.int64) + _TOKENS_AT_ONCE // _ROWS_AT_ONCE
        return (slots[start:end] for start, end in parts_of(sizes, _TOKENS_AT_ONCE))

    def scan(
        self, after: str = FIRST_WORD_TERM, through: str = LAST_TERM, positions: bool = False, first_segment: int = 0
    ) -> Iterator[Postings]:
        """The live documents' postings, by slot, of the terms with `after < term <= through`: by default, of all words.

        They come in the order of their terms, a few million at a time. No term's list is split.
        """
        live = self.live() if self.layout.count < self.layout.slots else None
        first_positions = self.column(Column.PASSAGE_POSITIONS) if positions else None
        for stored in self.scan_passages(after, through, positions, first_segment):
            postings = self.passages().by_document(stored, first_positions)
            yield postings if live is None else postings.where(live.take(postings.documents))

    def scan_passages(
        self, after: str, through: str, positions: bool = False, first_segment: int = 0
    ) -> Iterator[Postings]:
        """Like `scan`, but by passage, and with the dead among them."""
        stored, firsts = self.layout.segments[first_segment:], self.first_passages()[first_segment:]
        return scan(self.session, stored, firsts, after, through, positions)

    def content_postings(self, chosen: Mask, positions: bool = False) -> Iterator[Postings]:
        """Like `scan`, without stop words, for the chosen live slots, which are counted anew from 0."""
        rows = (starts_of(chosen)[:-1]).astype(np.int32)
        is_all = chosen.sum() == self.layout.count
        for after, through in (FIRST_WORD_TERM, STOP_MARK), (STOP_MARK + LAST_TERM, LAST_TERM):
            for postings in self.scan(after, through, positions):
                part = postings if is_all else postings.where(chosen.take(postings.documents))
                part.documents = rows.take(part.documents)
                yield part

    def damage(self, cause: str) -> DamagedIndexError:
        return DamagedIndexError(f"{self.session.database.name} is damaged: {cause}. Run `docindex reindex`.")
