"""Which source each path belongs to, and storing that with the source. No file belongs to two sources."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

from docindex.errors import InputError, NotFoundError
from docindex.formats.exports import is_export_file
from docindex.formats.files import split_name
from docindex.formats.objects import clean_source
from docindex.formats.options import Options
from docindex.formats.records import RECORD_SUFFIXES
from docindex.formats.values import escape
from docindex.ingest.places import WHOLE, OptionValues, Place
from docindex.store.database import Session
from docindex.store.sources import StoredSource, read_sources, save_source

STANDARD_INPUT = "-"


@dataclass
class Job:
    """One folder or record file to read into one source."""

    source: str
    place: Place | None
    """None for a stream or an export."""
    options: OptionValues
    label: str
    """The path as the user would write it."""
    is_own_place: bool = True
    """Whether the source is to remember this place and these options."""
    starts: dict[str, bool] = field(default_factory=dict)
    """The paths to walk in a folder, each with whether the user named it. Empty for records."""
    is_named: bool = True
    source_was_given: bool = False
    is_new_place: bool = False
    """Whether the source was read from another place until now."""


class Planner:
    def __init__(
        self,
        stored: Mapping[str, StoredSource],
        given: OptionValues,
        source: str | None,
        take_over: bool,
        ids_of: Callable[[str], Iterable[str]] = lambda _: (),
    ) -> None:
        Options(**given)
        self._ids_of = ids_of
        self._given, self._source, self._take_over = given, None if source is None else clean_source(source), take_over
        self._options = {name: known.options for name, known in stored.items()}
        self._places = {name: Place.from_json(known.place) if known.place else None for name, known in stored.items()}
        self._stored, self._stored_places = stored, dict(self._places)
        self._jobs: dict[tuple[str, str], Job] = {}
        self.owners = {
            claim: name for name, place in self._places.items() if place and place.is_local for claim in place.claims()
        }
        """The source that each claimed path on this machine belongs to."""

    def plan(self, paths: Iterable[str], known_only: bool) -> list[Job]:
        for path in paths:
            self._plan_path(path, known_only)
        walked = [(job.place.join(start), job) for job in self._jobs.values() if job.place for start in job.starts]
        folders = tuple(os.path.join(path, "") for path, _ in walked if os.path.isdir(path))
        for claim, name in self.owners.items():  # What another source has claimed inside a folder stays with it.
            if claim.startswith(folders) and os.path.exists(claim):
                self._revisit(name, claim, {})
        return list(self._jobs.values())

    def plan_all(self) -> list[Job]:
        """Every source on this machine, or the one that was named."""
        for claim, name in self.owners.items():
            if self._source in (None, name):
                self._revisit(name, claim, self._given)
        if self._source and not self._jobs:
            raise NotFoundError(f'No source "{self._source}" is read from this machine. Name the path to sync it with.')
        return list(self._jobs.values())

    def left_alone(self) -> Iterator[str]:
        for name, place in self._places.items():
            if place and not (place.is_local or place.query):
                way_out = "if that is this machine, add the path with --take-over"
                yield f'Source "{name}" was left alone, because it is read from {place}; {way_out}'

    def _plan_path(self, label: str, known_only: bool) -> None:
        path = os.path.realpath(label)
        owner = self._owner_of(path)
        if _has_no_place(label):
            name = self._source or ""
            job = Job(name, None, self._options.get(name, {}) | self._given, label, name not in self._places)
            self._jobs[name, label] = job
        elif not label or not (os.path.exists(path) or (known_only and owner)):
            raise InputError(f"There is no file or folder {label}.")
        elif owner and (self._source in (None, owner) or not _is_record_file(label)):
            job = self._join(owner, path, label)
        else:
            job = self._found(path, label)
        if known_only and job.source not in self._stored:
            self._refuse_unless_meant(label)

    def _refuse_unless_meant(self, label: str) -> None:
        """`sync` starts a source only by name, as on a CI job's first run, and not by a slip of the finger."""
        from difflib import get_close_matches

        if not self._source:
            raise NotFoundError(f"{label} is in no source yet. Add it first, or name its source with --source.")
        if near := get_close_matches(self._source, self._stored, 1, 0.8):
            raise NotFoundError(f'There is no source "{self._source}". Did you mean "{near[0]}"? If not, add it first.')

    def _owner_of(self, path: str) -> str | None:
        claims = (path, *map(str, PurePath(path).parents))
        return next((self.owners[claim] for claim in claims if claim in self.owners), None)

    def _join(self, name: str, path: str, label: str) -> Job:
        place = self._places[name]
        assert place
        if self._source not in (None, name):
            way_out = f'Leave out --source, or first run: docindex remove --source "{name}"'
            raise InputError(f'{label} is in source "{name}" already. {way_out}')
        return self._schedule(name, place, place.relative(path), label, self._given, True)

    def _found(self, path: str, label: str) -> Job:
        """For a path that no source has claimed."""
        start, given_name = WHOLE, os.path.basename(os.path.abspath(label))
        if os.path.isdir(path):
            place, name = Place.here(path, {WHOLE: {}}), given_name
        elif _is_record_file(label):
            place, name = Place.here(path), split_name(given_name)[0]
        else:
            folder, start = os.path.split(path)
            place, name = Place.here(folder, {start: {}}), os.path.basename(folder)
        name = self._source or clean_source(name or "root")
        known = self._places.get(name)
        if known and place.is_same(known):
            place = known.with_paths(place.paths)
        elif name in self._places and not (self._take_over and self._is_unplanned(name)):
            if not self._source:
                raise InputError(_name_is_taken(name, known, label))
            if known and (start != WHOLE or self._is_part_of_copy(name, known, path)):
                place, start = _within_copy_of(known, path)
            return self._schedule(name, place, start, label, self._given, True, is_own_place=False)
        self.owners[place.join(start)] = name
        return self._schedule(name, place, start, label, self._given, True)

    def _is_part_of_copy(self, name: str, known: Place, path: str) -> bool:
        """Whether it is a folder inside another checkout of the source, as the source's ids show."""
        *above, own = PurePath(path).parts
        home = os.path.basename(known.path)
        if own == home or home not in above or name not in self._stored or WHOLE not in known.paths:
            return False
        prefix = f"{escape(_within_copy_of(known, path)[1])}/"
        return os.path.isdir(path) and any(id_.startswith(prefix) for id_ in self._ids_of(name))

    def _is_unplanned(self, name: str) -> bool:
        return all(job.source != name for job in self._jobs.values())

    def _revisit(self, name: str, claim: str, given: OptionValues) -> None:
        place = self._places[name]
        assert place
        if claim.startswith(place.path):  # Unless the source was just taken over.
            self._schedule(name, place, place.relative(claim), _shortest(claim), given, False)

    def _schedule(
        self,
        name: str,
        place: Place,
        start: str,
        label: str,
        given: OptionValues,
        is_named: bool,
        is_own_place: bool = True,
    ) -> Job:
        """Options given with a path inside a folder are that path's; others are the source's."""
        root = label if start == WHOLE else _shortest(place.path)
        place, before = place.refreshed(), self._stored_places.get(name)
        new = Job(name, place, self._options.get(name, {}), root, is_own_place, {}, is_named, bool(self._source))
        new.is_new_place = not place.is_same(before)
        job = self._jobs.setdefault((name, place.path), new)
        if start == WHOLE:
            job.options = job.options | given
        if place.paths:
            job.place = (job.place or place).with_paths({start: {} if start == WHOLE else given})
            job.starts[start] = job.starts.get(start, False) or is_named
        if is_own_place:
            self._places[name], self._options[name] = job.place, job.options
        return job


class SourceSaver:
    """Stores each source's place and options, in the same commit as its first documents."""

    def __init__(self, planned_on: Mapping[str, StoredSource]) -> None:
        self._planned_on, self._latest = planned_on, dict(planned_on)

    def unsaved(self, jobs: Iterable[Job]) -> list[Job]:
        return [job for job in jobs if job.is_own_place and self._differs(job, self._latest.get(job.source))]

    def save(self, session: Session, jobs: list[Job]) -> None:
        for job in jobs:
            save_source(session, job.source, *self._to_store(job, read_sources(session).get(job.source)))
            self._latest[job.source] = read_sources(session)[job.source]

    def _differs(self, job: Job, known: StoredSource | None) -> bool:
        return known is None or self._to_store(job, known) != (known.place, known.options)

    def _to_store(self, job: Job, now: StoredSource | None) -> tuple[dict[str, Any] | None, OptionValues]:
        """The place and the options. Another writer may have stored the source since the job was planned."""
        before = self._planned_on.get(job.source)
        place, current = job.place, Place.from_json(now.place) if now and now.place else None
        if place and current and place.is_same(current):
            place = replace(place, paths=current.with_paths(place.paths).paths)
        elif place and now and current and not job.source_was_given and (not before or before.place != now.place):
            raise InputError(_name_is_taken(job.source, current, job.label))
        elif now and current and not before:
            return now.place, now.options
        return place.to_json() if place else None, Options(**job.options).to_json()


def _name_is_taken(name: str, place: Place | None, label: str) -> str:
    where = f"is read from {place}" if place else "holds documents from elsewhere"
    return (
        f'Source "{name}" {where}, not from {label}. To keep them apart, give --source another name; '
        f'to update it from here once, give --source "{name}"; to move it here, give --take-over.'
    )


def _has_no_place(path: str) -> bool:
    """A stream cannot be read again, and an export names its own sources."""
    if path != STANDARD_INPUT and os.path.isfile(path):
        return is_export_file(path)
    return path == STANDARD_INPUT or (os.path.exists(path) and not os.path.isdir(path))


def _within_copy_of(known: Place, path: str) -> tuple[Place, str]:
    """A path in another checkout of a source's folder has the id that it has at home."""
    folders = PurePath(path).parents
    root = next((folder for folder in folders if folder.name == os.path.basename(known.path)), folders[0])
    start = PurePath(path).relative_to(root).as_posix()
    return Place.here(str(root), {WHOLE if WHOLE in known.paths else start: {}}), start


def _is_record_file(path: str) -> bool:
    return split_name(os.path.basename(path))[1] in RECORD_SUFFIXES and not os.path.isdir(path)


def _shortest(path: str) -> str:
    here = os.getcwd()
    return os.path.relpath(path) if path == here or path.startswith(os.path.join(here, "")) else path
