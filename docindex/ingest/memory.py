"""Storing each source's place and options, in the same commit as its first documents."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Protocol

from docindex.engine.loads import Load
from docindex.engine.transaction import Transaction
from docindex.errors import InputError
from docindex.formats.options import Options
from docindex.ingest.places import OptionValues, Place
from docindex.ingest.planning import Job, name_is_taken
from docindex.store.sources import StoredSource, read_sources, save_source


class _Input(Protocol):
    job: Job
    is_export: bool


class SourceSaver:
    def __init__(self, inputs: Iterable[_Input], planned_on: Mapping[str, StoredSource]) -> None:
        self._inputs, self._planned_on = list(inputs), planned_on
        self._latest = dict(planned_on)

    def save_with(self, transaction: Transaction, load: Load) -> None:
        names = {batch.source for batch in load}
        self.save(transaction, self.unsaved(one for one in self._inputs if one.job.source in names))

    def unsaved(self, inputs: Iterable[_Input]) -> list[Job]:
        return [one.job for one in inputs if one.job.is_own_place and not one.is_export and self._is_news(one.job)]

    def save(self, transaction: Transaction, jobs: list[Job]) -> None:
        for job in jobs:
            place, options = self._to_store(job, read_sources(transaction.session).get(job.source))
            save_source(transaction.session, job.source, place, options)
            self._latest[job.source] = read_sources(transaction.session)[job.source]

    def _is_news(self, job: Job) -> bool:
        known = self._latest.get(job.source)
        return known is None or self._to_store(job, known) != (known.place, known.options)

    def _to_store(self, job: Job, now: StoredSource | None) -> tuple[dict[str, Any] | None, OptionValues]:
        """Another writer may have stored the source since the job was planned."""
        before = self._planned_on.get(job.source)
        place, current = job.place, Place.from_json(now.place) if now and now.place else None
        if place and current and place.is_same(current):
            place = replace(place, paths=current.with_paths(place.paths).paths)
        elif place and now and current and not job.source_was_given and (not before or before.place != now.place):
            raise InputError(name_is_taken(job.source, current, job.label))
        elif now and current and not before:
            return now.place, now.options
        return place.to_json() if place else None, Options(**job.options).to_json()
