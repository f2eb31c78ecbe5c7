"""Storing each source's place and options, in the same commit as its first documents."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol

from docindex.errors import InputError
from docindex.ingest.places import Given, Place
from docindex.ingest.planning import Job, name_is_taken
from docindex.sources.options import Options
from docindex.store.sources import StoredSource, read_sources, save_source
from docindex.writing.loads import Load
from docindex.writing.transaction import Transaction


class _Input(Protocol):
    job: Job

    @property
    def is_export(self) -> bool: ...


class SourceMemory:
    def __init__(self, inputs: Iterable[_Input], planned_on: Mapping[str, StoredSource]) -> None:
        self._planned_on = planned_on
        self._waiting = {one.job.source: one for one in inputs if one.job.is_home and self._is_news(one.job)}

    def save_with(self, transaction: Transaction, load: Load) -> None:
        self.save(transaction, self.unsaved(self._waiting[b.source] for b in load if b.source in self._waiting))

    def unsaved(self, inputs: Iterable[_Input]) -> set[str]:
        return {one.job.source for one in inputs if one.job.source in self._waiting and not one.is_export}

    def save(self, transaction: Transaction, names: set[str]) -> None:
        for name in sorted(names):
            now = read_sources(transaction.session).get(name)
            with transaction.step():
                save_source(transaction.session, name, *self._to_store(self._waiting.pop(name).job, now))

    def _is_news(self, job: Job) -> bool:
        known = self._planned_on.get(job.source)
        return known is None or self._to_store(job, known) != (known.place, known.options)

    def _to_store(self, job: Job, now: StoredSource | None) -> tuple[dict[str, Any] | None, Given]:
        """Another writer may have stored the source since the job was planned."""
        before = self._planned_on.get(job.source)
        place, current = job.place, Place.from_json(now.place) if now and now.place else None
        if place and current and place.is_same(current):
            place = current.with_paths(place.paths)
        elif place and now and current and not job.source_was_given and (not before or before.place != now.place):
            raise InputError(name_is_taken(job.source, current, job.label))
        elif now and current and not before:
            return now.place, now.options
        return place.to_json() if place else None, Options(**job.options).to_json()
