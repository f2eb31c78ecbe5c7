"""What a source holds before a run: which origin each document belongs to, and which origin a record file is."""

import os
import socket
from base64 import urlsafe_b64encode
from collections.abc import Collection, Sequence
from functools import cache
from itertools import count
from typing import NamedTuple

import xxhash

from docindex.documents import Origin
from docindex.formats.files import split_name
from docindex.formats.values import escape, unescape
from docindex.ingest.planning import Job
from docindex.store import documents, origins
from docindex.store.database import Session


class Holdings(NamedTuple):
    origin_names: dict[str, str | None]
    """By the documents' ids."""
    origins: dict[str, Origin]
    """By name."""

    @classmethod
    def read(cls, session: Session, source: int, files: list[str] | None = None) -> "Holdings":
        """Those of the whole source, or only of these whole files."""
        return cls(documents.origin_names(session, source, files), origins.read_origins(session, source, files))


class Identity(NamedTuple):
    """Which of its source's origins a record file or pipe is."""

    name: str
    stored: Origin | None = None
    """The origin as it was last read, perhaps from another file that this one now stands in for."""
    may_be: Collection[str | None] = ()
    """The unknown origins that this may be."""
    is_not: Collection[str | None] = ()
    """The other unknown origins."""
    is_first: bool = True
    """Whether no record file of the source has been recorded as an origin."""


def identify(
    session: Session, source: int, jobs: Sequence[Job], removes: bool, holdings: Holdings | None
) -> list[Identity]:
    """For the record files and pipes of one source. A file is known by its path, or else may stand in for another."""
    known = origins.read_origins(session, source, kinds=["records", "unknown"])
    files = {origin.path: origin for origin in known.values() if origin.kind == "records"}
    unknown = {None: None} | {name: origin.digest for name, origin in known.items() if origin.kind == "unknown"}
    paths = [escape(job.place.path) if job.place else None for job in jobs]
    taken = {files[path].name for path in paths if path in files}
    in_use = cache(lambda: set(holdings.origin_names.values()) if holdings else origins.origins_in_use(session, source))
    identities = []
    for job, path in zip(jobs, paths, strict=True):
        may_be = {name for name, digest in unknown.items() if digest == _name_digest(job)}
        stored = files.get(path)
        if path and files and not stored and (removes or job.is_own_place) and may_be.isdisjoint(in_use()):
            holders = [origin for origin in files.values() if origin.name in in_use()]
            stored = _stands_in_for(job, holders, removes, is_new=may_be <= {None})
            stored = None if stored and stored.name in taken else stored
        if removes and job.is_named:
            others = in_use() & {*known, None} - {stored and stored.name}
            may_be |= others & unknown.keys() if len(others) == 1 else set()  # It is then a source of one file.
        name = stored.name if stored else _new_name(path or "", taken | known.keys())
        taken.add(name)
        identities.append(Identity(name, stored, may_be, unknown.keys() - may_be, not files))
    return identities


def _stands_in_for(job: Job, holders: list[Origin], removes: bool, is_new: bool) -> Origin | None:
    """The source's only file, if a new one is synced with it; or else the one file of this name, if that has moved."""
    if removes and is_new and len(holders) == 1:
        return holders[0]
    name = escape(os.path.basename(job.place.path)) if job.place else None
    namesakes = [origin for origin in holders if os.path.basename(origin.path or "") == name]
    if len(namesakes) != 1:
        return None
    is_still_there = namesakes[0].machine == socket.gethostname() and os.path.exists(unescape(namesakes[0].path or ""))
    return namesakes[0] if job.is_own_place or not is_still_there else None


def _name_digest(job: Job) -> str | None:
    """All that format 1 recorded of a record's file. It had nothing for a pipe, or a file named like its source."""
    name = os.path.basename(job.place.path) if job.place else None
    return xxhash.xxh32_hexdigest(os.fsencode(name)) if name and split_name(name)[0] != job.source else None


def _new_name(path: str, taken: Collection[str]) -> str:
    """A short one, since each record's row has it. It comes from the path, so that writers need not agree on it."""
    names = ("/" + urlsafe_b64encode(xxhash.xxh32_digest(path.encode(), seed)[:3]).decode() for seed in count())
    return next(name for name in names if name not in taken)
