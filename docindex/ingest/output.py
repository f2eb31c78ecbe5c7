"""Files for results. None is an input or part of an index, and each is replaced whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from docindex.engine.snapshot import Snapshot
from docindex.errors import InputError
from docindex.formats.values import unescape
from docindex.ingest.places import Place
from docindex.store.origins import read_origins
from docindex.store.sources import StoredSource, read_sources
from docindex.store.sqlite_files import create_like, is_database, is_log

FileName = str | os.PathLike[str]


class OutputFile:
    """A file that may be written. `inputs` are those that the caller reads, beside the files of the index's sources."""

    def __init__(self, snapshot: Snapshot, name: FileName, inputs: Iterable[FileName] = ()) -> None:
        self.name, self.path = name, Path(os.path.realpath(name))
        self._index = snapshot.session.database.path
        self._is_stream = os.path.exists(name) and not os.path.isfile(name)  # Such as a pipe, or /dev/null.
        if not self._is_stream and (what := self._what_it_is(snapshot, inputs)):
            raise InputError(f"{name} is {what}, and the output would overwrite it. Name another file.")

    def has_content(self) -> bool:
        return os.path.isfile(self.path) and os.path.getsize(self.path) > 0

    @contextmanager
    def writing(self) -> Iterator[IO[bytes]]:
        try:
            with open(self.name, "wb") if self._is_stream else self._draft() as stream:
                yield stream
        except BrokenPipeError:
            raise
        except OSError as error:
            raise InputError(f"Cannot write {self.name}: {error.strerror}.") from None

    @contextmanager
    def _draft(self) -> Iterator[IO[bytes]]:
        """A hidden file beside the output, which takes its name once it is whole and on the disk."""
        draft = self.path.with_name(f".docindex-{os.urandom(4).hex()}.part")
        try:
            create_like(str(draft), self._index, *[str(self.path)] * self.path.exists())
            with open(draft, "wb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(self.path)
        finally:
            draft.unlink(missing_ok=True)

    def _what_it_is(self, snapshot: Snapshot, inputs: Iterable[FileName]) -> str | None:
        """None if the file may be replaced. Files are compared by identity, so that no link or spelling hides one."""
        if self._index and any(_is_same(self.path, self._index + ending) for ending in ("", "-wal", "-shm")):
            return "the index itself"
        if is_log(str(self.path)):
            return "a database's log"
        if not os.path.exists(self.path):
            return None
        if not os.access(self.path, os.R_OK | os.W_OK):
            return "a protected file"
        if is_database(str(self.path)):
            return "a database"
        if any(_is_same(self.path, path) for path in inputs):
            return "an input"
        for source in read_sources(snapshot.session).values():
            if any(_is_same(self.path, path) for path in _files_of(snapshot, source, self.path)):
                return f'a file of the source "{source.name}"'
        return None


def _files_of(snapshot: Snapshot, source: StoredSource, output: Path) -> Iterator[str]:
    """The files that gave the source documents, or at least those that may be `output`."""
    for origin in read_origins(snapshot.session, source.id, kinds=["records"]).values():
        yield unescape(origin.path or "")
    if source.place is None:
        return
    place = Place.from_json(source.place)
    yield place.path
    for folder in output.parents:
        if _is_same(folder, place.path):
            wanted = output.relative_to(folder).as_posix().lower()
            names = map(unescape, read_origins(snapshot.session, source.id, kinds=["file", "parts"]))
            yield from (place.join(name) for name in names if name.lower() == wanted)


def _is_same(one: FileName, other: FileName) -> bool:
    with suppress(OSError):
        return os.path.samefile(one, other)
    return False
