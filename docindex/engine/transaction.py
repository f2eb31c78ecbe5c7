"""Changes made under the write lock, which are committed together or not at all."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from docindex.analysis.analyzer import Analyzer
from docindex.arrays import Ints, locate
from docindex.engine.caches import Cache
from docindex.engine.loads import Load, by_source
from docindex.engine.merge import Merge
from docindex.engine.settings import Analysis, settings_of
from docindex.engine.snapshot import Snapshot, View
from docindex.errors import ConflictError, StorageError
from docindex.segments.blocks import Block
from docindex.segments.columns import Column, encode, source_runs
from docindex.segments.merge_policy import choose_merge
from docindex.segments.segment import NO_DEAD, NewSegment, NumberedSegment, Segment
from docindex.store import documents, segments, sources, state, terms
from docindex.store.clusters import Placements
from docindex.store.database import Session
from docindex.store.state import State, new_token

_QUICK_MERGE_SIZE = 100_000
"""A merge up to this size takes less time than a commit of its own would."""

_TERMS_AT_ONCE = 50_000


@dataclass
class Replaced:
    """The numbers of the documents that a load replaced, and the clusters that they were in."""

    numbers: list[int] = field(default_factory=list)
    placements: Placements = field(default_factory=dict)


class Transaction:
    """Changes to documents and segments go through its methods. Others may be made through `session`."""

    def __init__(self, session: Session, found: State, analysis: Analysis, cache_bytes: int) -> None:
        self.session, self.analysis = session, analysis
        self.state = found._replace(may_have_synonyms=True, may_have_models=True)  # It may store either.
        self._cache_bytes = cache_bytes
        self._view: View | None = None
        self._writes_in_view = 0
        self._is_broken = False

    @contextmanager
    def whole_or_never(self) -> Iterator[None]:
        """If the block fails after it has changed something, nothing can be committed, even if the error is caught."""
        writes = self.session.writes
        try:
            yield
        except BaseException:
            self._is_broken |= self.session.writes != writes
            raise

    def snapshot(self) -> Snapshot:
        """The index with the changes so far. It holds until the next change, and is not to be ended."""
        if self._view is None:
            self._view = View.first(self.state, self.analysis, Cache(self._cache_bytes))
        elif self._writes_in_view != self.session.writes:
            self._view = self._view.next(self.state, self.analysis)
        self._writes_in_view = self.session.writes
        return Snapshot(self.session, self._view)

    def add(
        self, load: Load, segment: Callable[[], NewSegment], analyzer: Analyzer, expect_new: bool, series: set[int]
    ) -> tuple[NumberedSegment, Replaced]:
        """Add a load. Returns its segment with its documents' numbers, and the others that they replaced.

        The rows are stored first, so that the segment can be finished meanwhile. `expect_new` is a guess that they
        replace none, which saves looking their ids up if it is right.
        """
        if analyzer != self.analysis.analyzer:
            raise ConflictError("The index was rebuilt with other settings during this work. Run it again.")
        numbers = self.state.next_number + np.arange(sum(map(len, load)))
        source_ids, replaced = np.empty_like(numbers), Replaced()
        for ordinals, batch in by_source(load):
            own = np.fromiter(ordinals, np.intp)
            source_ids[own] = source = sources.ensure_source(self.session, batch.source)
            insert = partial(documents.insert_documents, self.session, numbers[own].tolist(), source, batch)
            if not (expect_new and self.session.attempt(insert)):
                self._delete_rows(source, dict(zip(batch.ids, numbers[own].tolist(), strict=True)), replaced)
                insert()
        added = NumberedSegment(segment(), numbers, source_ids)
        self._mark_dead(replaced.numbers)
        self.append_segment(added, series)
        return added, replaced

    def remove(self, numbers: list[int]) -> None:
        """Remove documents that exist."""
        documents.delete_documents(self.session, numbers)
        self._mark_dead(numbers)

    def append_segment(self, added: NumberedSegment, series: set[int]) -> None:
        """Store the postings of documents that come after all others.

        `series` has the token of every earlier segment that its inverter remembers, and gets this one's.
        """
        new, numbers, source_ids = added
        own = {Column.NUMBER_GAPS: np.diff(numbers, prepend=numbers[0]), Column.SOURCES: source_runs(source_ids)}
        columns = new.columns | {column: encode(column, values) for column, values in own.items()}
        segment = self._new_segment(numbers, sum([block.size for block in new.blocks]))
        self._add_terms(new, series)
        self._replace_segments((), segment, columns, new.blocks)
        series.add(segment.token)
        self.state = self.state._replace(next_number=max(self.state.next_number, segment.last_number + 1))

    def drop_postings(self, analyzer: Analyzer) -> None:
        """Drop all segments and take this analyser's settings. Every document must then be given a segment again."""
        segments.delete_all_segments(self.session)
        terms.delete_all_terms(self.session)
        self.analysis = Analysis(new_token(), settings_of(analyzer))
        self.state = self.state._replace(segments=())

    def due_merge(self) -> tuple[Segment, ...]:
        due = choose_merge(self.state.segments)
        return self.state.segments[due] if due else ()

    def merge_quickly(self) -> tuple[Segment, ...]:
        """Do the small merges that are due. Returns the inputs of a larger one, if one is due."""
        while (inputs := self.due_merge()) and sum(segment.size for segment in inputs) <= _QUICK_MERGE_SIZE:
            self.merge(inputs)
        return inputs

    def merge(self, inputs: tuple[Segment, ...]) -> None:
        with Merge(self.session, inputs) as merge:
            self.apply(merge)

    def apply(self, merge: Merge) -> None:
        """Replace the inputs by the merged segment, unless another writer has merged any of them meanwhile."""
        tokens = {segment.token for segment in merge.inputs}
        inputs = [segment for segment in self.state.segments if segment.token in tokens]
        if len(inputs) < len(tokens):
            return
        merged = None
        if len(merge.numbers):
            dead = np.concatenate([segment.dead_numbers() for segment in inputs])
            died_meanwhile = dead[locate(merge.numbers, dead)[1]]
            merged = self._new_segment(merge.numbers, merge.size).with_dead(died_meanwhile)
        self._replace_segments(inputs, merged, merge.columns, merge.blocks())
        self._forget_terms(merge.emptied_terms)

    def write_state(self) -> None:
        """The last statements before the commit, which tell readers that their caches are out of date."""
        if self._is_broken:
            raise StorageError("A change in this transaction failed part of the way, so none of it was committed.")
        if self.analysis.token != self.state.settings_token:
            state.write_settings(self.session, self.analysis.settings)
        state.write_state(self.session, self.analysis.token, self.state.next_number)

    def _delete_rows(self, source: int, new_numbers: dict[str, int], replaced: Replaced) -> None:
        """Delete the documents that have these ids, and note them in `replaced`."""
        if old := documents.numbers_by_id(self.session, source, list(new_numbers)):
            successors = {number: new_numbers[id_] for id_, number in old.items()}
            replaced.numbers += successors
            for clustering, placements in documents.delete_replaced(self.session, successors).items():
                replaced.placements.setdefault(clustering, {}).update(placements)

    def _new_segment(self, numbers: Ints, size: int) -> Segment:
        id_ = max([segment.id for segment in self.state.segments], default=0) + 1
        return Segment(id_, new_token(), numbers.item(0), numbers.item(-1), len(numbers), size, 0, NO_DEAD)

    def _replace_segments(
        self, old: Sequence[Segment], new: Segment | None, columns: Mapping[Column, bytes], blocks: Iterable[Block]
    ) -> None:
        remaining = [segment for segment in self.state.segments if segment not in old]
        if old:
            segments.delete_segments(self.session, old)
        if new:
            segments.write_segment(self.session, new, columns, blocks)
            remaining.append(new)
        self.state = self.state._replace(segments=tuple(sorted(remaining, key=lambda segment: segment.first_number)))

    def _mark_dead(self, numbers: list[int]) -> None:
        if numbers:
            dead = np.array(numbers)
            marked = tuple([segment.with_dead(dead) for segment in self.state.segments])
            for segment in set(marked).difference(self.state.segments):
                segments.write_dead(self.session, segment)
            self.state = self.state._replace(segments=marked)

    def _add_terms(self, new: NewSegment, series: set[int]) -> None:
        """While a segment exists its terms have rows, and no other term has one."""
        if new.starts_series:
            series.clear()
        stored = {segment.token for segment in self.state.segments}
        terms.add_terms(self.session, *new.novel.as_lists(), series == stored)
        if not series <= stored:
            terms.add_terms(self.session, *new.repeated.as_lists())

    def _forget_terms(self, emptied: list[str]) -> None:
        ids = [segment.id for segment in self.state.segments]
        for first in range(0, len(emptied), _TERMS_AT_ONCE):
            gone = segments.terms_without_postings(self.session, ids, emptied[first : first + _TERMS_AT_ONCE])
            terms.delete_terms(self.session, gone)
