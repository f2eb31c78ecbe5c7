"""Adding from paths and records, syncing, and exporting."""

import os
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from typing import IO, TYPE_CHECKING, Any, TypedDict, Unpack

import msgspec
import numpy as np

from docindex.api.base import Area, FilterOptions, check_jobs
from docindex.documents import DEFAULT_SOURCE, Document, Report
from docindex.ingest.guard import Confirm
from docindex.results import Progress
from docindex.search.filters import Filters, eligible

if TYPE_CHECKING:
    from docindex.ingest.run import Manner

Path = str | os.PathLike[str]


class ReadOptions(TypedDict, total=False):
    """How to read records and files. A source remembers them, and one that is left out or None stays as it was."""

    id: str | None
    """The column of ids. With "", the id is a hash of the record."""
    title: str | None
    text: str | Iterable[str] | None
    """The columns to search, joined in this order."""
    fields: Mapping[str, Any] | None
    """Given to every document."""
    dates: str | Iterable[str] | Mapping[str, str | None] | None
    """The columns that hold dates, perhaps each with its `strptime` format."""
    link: str | None
    """A template such as "https://wiki.example/{id}"."""
    include: str | Iterable[str] | None
    exclude: str | Iterable[str] | None
    """Patterns as .gitignore has them."""
    encoding: str | None
    max_size: int | None
    """Of one document, in bytes."""


class RunOptions(ReadOptions, total=False):
    dry_run: bool
    """Report what would change, and change nothing."""
    jobs: int | None
    """How many tasks may run at once. By default, one for each core."""
    executor: Executor | None
    """Where to extract and invert, such as a Dask client's `get_executor(pure=False)`."""
    progress: Progress | None


class Adding(Area):
    def add_paths(
        self,
        paths: Iterable[Path] | Path,
        *,
        source: str | None = None,
        take_over: bool = False,
        confirm: Confirm = False,
        **options: Unpack[RunOptions],
    ) -> Report:
        """Add and update from folders, files and record files. Nothing is removed.

        A source remembers its place: `source` updates one from anywhere for this call, and `take_over` moves it.
        Overwriting more than 20 documents and more than half of a source from a record file needs `confirm`.
        """
        from docindex.ingest.starting import from_paths

        manner = _manner(options, confirm, removes=False)
        return from_paths(self._access, _as_list(paths), read_options(options), source, take_over, manner)

    def sync(
        self,
        paths: Iterable[Path] | Path | None = None,
        *,
        source: str | None = None,
        take_over: bool = False,
        confirm: Confirm = False,
        **options: Unpack[RunOptions],
    ) -> Report:
        """`add_paths` to known sources, then remove what has gone. With no paths, all sources on this machine.

        Removing more than 20 documents and more than half of a source needs `confirm`.
        """
        from docindex.ingest.starting import from_paths

        manner, named = _manner(options, confirm, removes=True), None if paths is None else _as_list(paths)
        return from_paths(self._access, named, read_options(options), source, take_over, manner)

    def add_records(self, records: Any, *, source: str = DEFAULT_SOURCE, **options: Unpack[RunOptions]) -> Report:
        """Add a document for each row of a pandas or polars frame or an Arrow table, or for each dict or text."""
        from docindex.ingest.starting import from_objects

        manner = _manner(options, confirm=True, removes=False)
        return from_objects(self._access, records, read_options(options), source, manner)


class Exporting(Area):
    def export(self, file: Path | IO[bytes], **filters: Unpack[FilterOptions]) -> int:
        """Write the documents as JSONL that `add_paths` restores, and return their number. A path may end in .gz."""
        from docindex.formats.exports import export_line, replacing

        with self._access.reading() as snapshot:
            slots = np.flatnonzero(eligible(snapshot, Filters.of(**filters)))
            with replacing(file, self._access.database.path) as stream:
                for rows in snapshot.row_batches(slots, text=True):
                    fields = map(msgspec.json.decode, [row.fields for row in rows])
                    documents = (
                        Document(row.id, row.text, row.title, own, row.source, row.link)
                        for row, own in zip(rows, fields, strict=True)
                    )
                    stream.write(b"".join(map(export_line, documents)))
        return len(slots)


def check_paths(paths: Iterable[Path] | Path, source: str | None = None, **options: Unpack[ReadOptions]) -> None:
    """Raise the errors of `add_paths` that can be seen before there is an index."""
    from docindex.ingest import starting

    starting.check_paths(_as_list(paths), read_options(options), source)


def read_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that were given, in the form in which they are stored."""
    from docindex.formats.values import clean_fields

    if unknown := options.keys() - RunOptions.__optional_keys__:
        raise TypeError(f"There is no option {min(unknown)!r}.")
    given = {name: options[name] for name in ReadOptions.__optional_keys__ if options.get(name) is not None}
    names = dict.fromkeys(["text", "include", "exclude"], _as_names)
    cleaners: dict[str, Any] = {"id": str, "title": str, "fields": clean_fields, "dates": _as_dates, **names}
    return {name: cleaners[name](value) if name in cleaners else value for name, value in given.items()}


def _as_names(names: Any) -> list[str]:
    """A frame's columns may be named by numbers."""
    is_one = isinstance(names, str) or not isinstance(names, Iterable)
    return list(filter(None, map(str, [names] if is_one else names)))


def _as_dates(dates: Any) -> dict[str, str | None]:
    if isinstance(dates, Mapping):
        return {str(name): form for name, form in dates.items()}
    return dict.fromkeys(_as_names(dates))


def _manner(options: RunOptions, confirm: Confirm, removes: bool) -> "Manner":
    from docindex.ingest.run import Manner

    jobs = check_jobs(options.get("jobs"))
    return Manner(
        removes, options.get("dry_run", False), confirm, jobs, options.get("executor"), options.get("progress")
    )


def _as_list(values: Iterable[Path] | Path) -> list[str]:
    return [os.fspath(value) for value in ([values] if isinstance(values, str | os.PathLike) else values)]
