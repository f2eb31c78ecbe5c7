"""Changes made under the write lock, which are committed together or not at all."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np

from docindex.analysis.analyzer import Analyzer
from docindex.arrays import Ints, locate
from docindex.clusters.placement import place_new_documents
from docindex.engine.cache import Cache
from docindex.engine.merge import Merge
from docindex.engine.snapshot import Snapshot
from docindex.engine.view import Analysis, View, settings_of
from docindex.errors import ConflictError, StorageError
from docindex.ingest.loads import Load, by_source
from docindex.segments.blocks import Block
from docindex.segments.columns import Column, encode, source_runs
from docindex.segments.merge_policy import choose_merge
from docindex.segments.segment import NO_DEAD, NewSegment, Segment
from docindex.store import documents, segments, sources, state, terms
from docindex.store.session import Session
from docindex.store.state import State, new_token

_QUICK_MERGE_SIZE = 100_000
"""A merge up to this size takes less time than a commit of its own would."""

_TERMS_AT_ONCE = 50_000


@dataclass
class Transaction:
    """Other changes may be made through `session`, within `step`."""

    session: Session
    state: State
    analysis: Analysis
    cache_bytes: int
    _view: View | None = None
    _is_broken: bool = False

    @contextmanager
    def step(self) -> Iterator[None]:
        """Statements that belong together. If they are cut short, nothing can be committed, even if that is caught."""
        try:
            yield
        except BaseException:
            self._is_broken = True
            raise
        finally:
            self.state = self.state._replace(commit_token=new_token())

    def snapshot(self) -> Snapshot:
        """The index with the changes so far. It holds until the next change, and is not to be ended."""
        if self._view is None:
            self._view = View(self.state, self.analysis, Cache(self.cache_bytes))
        elif self._view.commit_token != self.state.commit_token:
            self._view = self._view.next(self.state, self.analysis)
        return Snapshot(self.session, self._view)

    def add(self, load: Load, new: NewSegment, analyzer: Analyzer, expect_new: bool) -> int:
        """Add a load, given its segment. Returns how many documents it replaced.

        `expect_new` is a guess that it replaces none, which saves time if it is right.
        """
        if analyzer != self.analysis.analyzer:
            raise ConflictError("The index was rebuilt with other settings during this work. Run it again.")
        with self.step():
            added = self.state.next_number + np.arange(len(new.fields))
            their_sources, replaced = np.empty_like(added), []
            for places, batch in by_source(load):
                own = np.fromiter(places, np.intp)
                their_sources[own] = source = sources.ensure_source(self.session, batch.source)
                numbers, fields = added[own].tolist(), [new.fields[place] for place in places]
                insert = partial(documents.insert_documents, self.session, numbers, source, batch, fields)
                if not (expect_new and self.session.attempt(insert)):
                    replaced += self._delete_rows(source, batch.ids)
                    insert()
            self._mark_dead(replaced)
            self.append_segment(new, added, their_sources)
            place_new_documents(self.session, added, their_sources, new)
        return len(replaced)

    def remove(self, numbers: list[int]) -> None:
        """Remove documents that exist."""
        with self.step():
            documents.delete_documents(self.session, numbers)
            self._mark_dead(numbers)

    def append_segment(self, new: NewSegment, numbers: Ints, source_ids: Ints) -> None:
        """Store the postings of documents that have rows, and that come after all others."""
        own = {Column.NUMBER_GAPS: np.diff(numbers, prepend=numbers[0]), Column.SOURCES: source_runs(source_ids)}
        columns = new.columns | {column: encode(column, values) for column, values in own.items()}
        segment = self._new_segment(numbers, sum([block.size for block in new.blocks]))
        self._replace_segments((), segment, columns, new.blocks)
        terms.add_terms(self.session, new.terms, new.words)
        self.state = self.state._replace(next_number=max(self.state.next_number, segment.last_number + 1))

    def start_afresh(self, analyzer: Analyzer) -> None:
        """Drop all postings and change the settings. Every document must then be given a segment again."""
        with self.step():
            segments.delete_all_segments(self.session)
            terms.delete_all_terms(self.session)
            self.analysis = Analysis(new_token(), settings_of(analyzer))
            state.write_settings(self.session, self.analysis.settings)
            self.state = self.state._replace(settings_token=self.analysis.token, segments=())

    def due_merge(self) -> tuple[Segment, ...]:
        due = choose_merge(self.state.segments)
        return self.state.segments[due] if due else ()

    def merge_quickly(self) -> tuple[Segment, ...]:
        """Do the small merges that are due. Returns the inputs of a larger one, if one is due."""
        while (inputs := self.due_merge()) and sum(segment.size for segment in inputs) <= _QUICK_MERGE_SIZE:
            with Merge(self.session, inputs) as merge:
                self.apply(merge)
        return inputs

    def apply(self, merge: Merge) -> None:
        """Put a merged segment in the place of its inputs, unless another writer has merged any of them meanwhile."""
        tokens = {segment.token for segment in merge.inputs}
        inputs = [segment for segment in self.state.segments if segment.token in tokens]
        if len(inputs) < len(tokens):
            return
        with self.step():
            merged = None
            if len(merge.numbers):
                dead = np.concatenate([segment.dead_numbers() for segment in inputs])
                died_meanwhile = dead[locate(merge.numbers, dead)[1]]
                merged = self._new_segment(merge.numbers, merge.size).with_dead(died_meanwhile)
            self._replace_segments(inputs, merged, merge.columns, merge.blocks())
            self._forget_terms(merge.emptied_terms)

    def commit(self) -> None:
        if self._is_broken:
            raise StorageError("A change in this transaction failed part of the way, so none of it was committed.")
        state.write_state(self.session, self.state._replace(commit_token=new_token()))
        self.session.commit()

    def _delete_rows(self, source: int, ids: list[str]) -> list[int]:
        """Returns the numbers of those that there were."""
        if numbers := documents.numbers_of(self.session, source, ids):
            documents.delete_documents(self.session, numbers)
        return numbers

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

    def _forget_terms(self, emptied: list[str]) -> None:
        ids = [segment.id for segment in self.state.segments]
        for first in range(0, len(emptied), _TERMS_AT_ONCE):
            gone = segments.terms_without_postings(self.session, ids, emptied[first : first + _TERMS_AT_ONCE])
            terms.delete_terms(self.session, gone)
