"""`add`, `sync` and `remove`."""

import gc
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from operator import attrgetter
from typing import Annotated, Any, TypeVar

import typer

from docindex.cli.app import PARTLY_DONE
from docindex.cli.options import Commands, Db, DryRun, Yes, locate, open_index, option
from docindex.cli.output import Output
from docindex.cli.terminal import confirmation, notice, one_line, progress_bar
from docindex.cli.windows import expand_paths
from docindex.documents import Report
from docindex.errors import InputError, NoIndexError
from docindex.ingest.adding import check_paths
from docindex.ingest.adding_queries import check_sql
from docindex.phrasing import plural

app = Commands()

T = TypeVar("T")

_SIZE = re.compile(r"(\d+(?:\.\d+)?) ?([kmg]?)i?b?", re.IGNORECASE)
_MOST_OF_A_KIND = 20


@dataclass(frozen=True)
class _ReadOptions:
    source: Annotated[str | None, option("--source", "NAME", "Add to this source, from wherever it is read.")] = None
    id: Annotated[str | None, option("--id", "COLUMN", "The column of ids; '' for a hash of the record.")] = None
    title: Annotated[str | None, option("--title", "COLUMN", "The column of titles.")] = None
    text: Annotated[list[str] | None, option("--text", "COLUMN", "A column to search. Repeats.")] = None
    field: Annotated[list[str] | None, option("--field", "K=V", "A field for every document. Repeats.")] = None
    date: Annotated[
        list[str] | None, option("--date", "COLUMN[=FORMAT]", "A column of dates, such as day=%d/%m/%Y. Repeats.")
    ] = None
    link: Annotated[str | None, option("--link", "TEMPLATE", "Each one's address: https://wiki.example/{id}")] = None
    include: Annotated[list[str] | None, option("--include", "PATTERN", "Only files like '*.md'. Repeats.")] = None
    exclude: Annotated[list[str] | None, option("--exclude", "PATTERN", "Leave these out. Repeats.")] = None
    encoding: Annotated[str | None, option("--encoding", "NAME", "Of text that is not Unicode.")] = None
    max_size: Annotated[str | None, option("--max-size", "SIZE", "Of one document, expanded. Default: 256MB.")] = None
    ocr: Annotated[bool | None, typer.Option("--ocr/--no-ocr", help="Read scans and images with Tesseract.")] = None

    @property
    def arguments(self) -> dict[str, Any]:
        """These options as keywords of `add_paths` and `sync`."""
        plain = {name: value for name, value in vars(self).items() if name not in ("field", "date")}
        dates = {name: form or None for name, _, form in (date.partition("=") for date in self.date or () if date)}
        return plain | {
            "fields": dict(map(_field, filter(None, self.field))) if self.field else None,
            "dates": dates if self.date else None,
            "max_size": None if self.max_size is None else _size(self.max_size),
        }


@dataclass(frozen=True)
class _QueryOptions:
    sql: Annotated[str | None, option("--sql", "QUERY", "A SELECT whose rows are the records.")] = None
    from_: Annotated[str | None, option("--from", "PATH|URL", "The SQLite or Postgres database for --sql.")] = None

    def given(self, paths: list[str] | None, source: str | None) -> tuple[str, str] | None:
        """The query and its database, if the command is about one."""
        if self.sql is None and self.from_ is None:
            return None
        if self.sql is None or self.from_ is None or source is None:
            raise InputError("A query needs all of --sql QUERY, --from PATH|URL and --source NAME.")
        if paths:
            raise InputError("Give either paths or --sql, with the whole query in quotes.")
        return self.sql, self.from_


@dataclass(frozen=True)
class _RunOptions:
    take_over: Annotated[bool, typer.Option("--take-over", help="Make this the source's place from now on.")] = False
    dry_run: DryRun = False
    yes: Yes = False
    jobs: Annotated[int | None, option("--jobs -j", "N", "Tasks at once. Default: one a core.", min=1)] = None
    scheduler: Annotated[str | None, option("--scheduler", "ADDRESS", "Spread the work over Dask's workers.")] = None

    @contextmanager
    def arguments(self, label: str) -> Iterator[dict[str, Any]]:
        """These options as keywords of `add_paths` and `sync`. The block keeps their executor and progress bar open."""
        with ExitStack() as stack:
            arguments: dict[str, Any] = {"take_over": self.take_over, "dry_run": self.dry_run, "jobs": self.jobs}
            if self.scheduler:
                from docindex.workers import dask_executor

                executor, threads = stack.enter_context(dask_executor(self.scheduler))
                arguments |= {"executor": executor, "jobs": self.jobs or threads}
            stack.callback(gc.set_threshold, *gc.get_threshold())
            gc.set_threshold(1_000_000)  # Bulk work makes millions of objects, and hardly a cycle.
            stack.callback(sys.setswitchinterval, sys.getswitchinterval())
            sys.setswitchinterval(0.0005)  # A thread that returns from a kernel or from SQL soon gets on with the next.
            yield arguments | {"confirm": confirmation(self.yes), "progress": stack.enter_context(progress_bar(label))}


@app.command()
def add(
    *,
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="PATH...", help="Folders, files and record files; - for standard input."),
    ] = None,
    querying: _QueryOptions,
    reading: _ReadOptions,
    running: _RunOptions,
    output: Output,
    db: Db = None,
) -> None:
    """Add and update documents from folders, files, tables and queries."""
    query, paths = querying.given(paths, reading.source), expand_paths(paths or [])
    if not (query or paths):
        raise InputError("Name a PATH to add, or give --sql. See: docindex add --help")
    with running.arguments("Adding") as arguments:
        try:
            index = open_index(locate(db, create=True))
        except NoIndexError:
            check_sql(*query, **reading.arguments) if query else check_paths(paths, **reading.arguments)
            index = open_index(":memory:" if running.dry_run else db, create=True)
        with index:
            arguments |= reading.arguments
            report = index.add_sql(*query, **arguments) if query else index.add_paths(paths, **arguments)
    _show(report, "a new index" if running.dry_run and index.name == ":memory:" else index.name, running, output)


@app.command()
def sync(
    *,
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="[PATH]...", help="Default: every source on this machine.")
    ] = None,
    querying: _QueryOptions,
    reading: _ReadOptions,
    running: _RunOptions,
    output: Output,
    db: Db = None,
) -> None:
    """Add to known sources, then remove what has gone."""
    query, paths = querying.given(paths, reading.source), expand_paths(paths or [])
    with open_index(db) as index, running.arguments("Syncing") as arguments:
        arguments |= reading.arguments
        report = index.sync_sql(*query, **arguments) if query else index.sync(paths or None, **arguments)
    _show(report, index.name, running, output)


@app.command()
def remove(
    *,
    names: Annotated[list[str] | None, typer.Argument(metavar="ID...", help="Documents: id, or source/id.")] = None,
    source: Annotated[str | None, option("--source", "NAME", "The source of those ids; with none, all of it.")] = None,
    missing_ok: Annotated[bool, typer.Option("--missing-ok", help="Ignore what is already gone.")] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    output: Output,
    db: Db = None,
) -> None:
    """Remove documents, or a whole source."""
    if not names and source is None:
        raise InputError("Name the documents to remove, or a whole source with --source.")
    with open_index(db) as index:
        report = index.remove(
            names or None, source=source, missing_ok=missing_ok, dry_run=dry_run, confirm=confirmation(yes)
        )
        summary = f"{'Would remove' if dry_run else 'Removed'} {plural(report.removed, 'document')} from {index.name}"
    output.show(report, map(one_line, [summary, *report.notes]))


def _show(report: Report, index: str, running: _RunOptions, output: Output) -> None:
    for line in (*_notes(report), *_guesses(report), *_problems(report)):
        notice(one_line(line))
    output.show(report, [one_line(_summary(report, index, running.dry_run))])
    if report.failed:
        raise typer.Exit(PARTLY_DONE)


def _summary(report: Report, index: str, dry_run: bool) -> str:
    names = ", ".join(f'"{name}"' for name in report.sources)
    sources = f"source {names}" if len(report.sources) == 1 else f"sources {names}"
    where = f"{sources} in {index}" if report.sources else index
    changed = "to update" if dry_run else "updated", "to remove" if dry_run else "removed"
    counts = dict(zip(changed, (report.updated, report.removed), strict=True))
    counts |= {"unchanged": report.unchanged, "skipped": len(report.skipped), "failed": len(report.failed)}
    others = ", ".join(f"{count:,} {label}" for label, count in counts.items() if count)
    start = f"{'Would add' if dry_run else 'Added'} {plural(report.added, 'document')} to {where}"
    return f"{start}; {others}" if others else start


def _notes(report: Report) -> Iterator[str]:
    """Only the first few on the members of each archive or mailbox, whose paths have a `#`."""
    for start, notes in _grouped(report.notes, lambda note: note.partition("#")[0]).items():
        yield from notes[:_MOST_OF_A_KIND]
        if len(notes) > _MOST_OF_A_KIND:
            yield f"{start}: {len(notes) - _MOST_OF_A_KIND:,} more notes, which --json lists"


def _guesses(report: Report) -> Iterator[str]:
    for encoding, paths in _grouped(report.guessed_encodings, report.guessed_encodings.get).items():
        more = f" and {len(paths) - 1:,} more" if len(paths) > 1 else ""
        yield f"Guessed {encoding} for {paths[0]}{more}; if that is wrong, give --encoding"


def _problems(report: Report) -> Iterator[str]:
    """The first few files that were skipped for each reason, and the first few failures in each file."""
    skipped, failed = _grouped(report.skipped, attrgetter("reason")), _grouped(report.failed, attrgetter("path"))
    for verb, groups in ("Skipped", skipped), ("Failed", failed):
        for kind, problems in groups.items():
            yield from (f"{verb}: {problem.path}: {problem.reason}" for problem in problems[:_MOST_OF_A_KIND])
            if len(problems) > _MOST_OF_A_KIND:
                yield f"{verb}: {len(problems) - _MOST_OF_A_KIND:,} more ({kind}), which --json lists"


def _grouped(items: Iterable[T], key: Callable[[T], object]) -> dict[object, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _field(pair: str) -> tuple[str, Any]:
    from docindex.formats.records.cells import typed

    name, equals, value = pair.partition("=")
    if not (name.strip() and equals):
        raise InputError(f'--field takes a name and a value, such as team=support, not "{pair}".')
    return name.strip(), typed(value, name)


def _size(text: str) -> int:
    if not (match := _SIZE.fullmatch(text.strip())):
        raise InputError(f'--max-size takes a size such as 500KB or 50MB, not "{text}".')
    return int(float(match[1]) * 1024 ** " kmg".index(match[2].lower() or " "))
