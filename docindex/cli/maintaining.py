"""`init`, `remove`, `check`, `optimize`, `reindex`, `upgrade` and `copy`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import docindex
from docindex.cli.app import PARTLY_DONE
from docindex.cli.opening import DEFAULT_NAME, locate, named_location, open_index
from docindex.cli.options import Db, DryRun, Yes, grouped
from docindex.cli.output import Output
from docindex.cli.terminal import confirmation, notice, one_line, progress_bar
from docindex.errors import DamagedIndexError, InputError
from docindex.formats.decoding import read_lines
from docindex.index import Index
from docindex.phrasing import plural
from docindex.results import Checkup

app = typer.Typer()


@dataclass(frozen=True)
class _Settings:
    language: Annotated[
        str | None, typer.Option("--language", metavar="NAME", help="Stem for this language. A new index has english.")
    ] = None
    analyzer: Annotated[
        Literal["standard", "plain"] | None,
        typer.Option("--analyzer", help="How text becomes words; plain has no stems or stop words."),
    ] = None
    stop_words: Annotated[
        Path | None, typer.Option("--stop-words", metavar="FILE", help="One a line, in place of the language's own.")
    ] = None

    @property
    def arguments(self) -> dict[str, Any]:
        path = self.stop_words
        lines = read_lines(path.read_bytes(), str(path)) if path else None
        return {**vars(self), "stop_words": lines and [line for line in lines if not line.startswith("#")]}


@app.command()
@grouped
def init(*, settings: _Settings, output: Output, db: Db = None) -> None:
    """Create an index with settings other than the defaults."""
    with open_index(named_location(db) or DEFAULT_NAME, create=True, exist_ok=False, **settings.arguments) as index:
        _report(index, output, "Created {index} {settings}")


@app.command()
@grouped
def remove(
    *,
    names: Annotated[list[str] | None, typer.Argument(metavar="ID...", help="Documents: id, or source/id.")] = None,
    source: Annotated[
        str | None, typer.Option("--source", metavar="NAME", help="The source of those ids; with none, all of it.")
    ] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    output: Output,
    db: Db = None,
) -> None:
    """Remove documents, or a whole source."""
    if not names and source is None:
        raise InputError("Name the documents to remove, or a whole source with --source.")
    with open_index(db) as index:
        report = index.remove(names or None, source=source, dry_run=dry_run, confirm=confirmation(yes))
        summary = f"{'Would remove' if dry_run else 'Removed'} {plural(report.removed, 'document')} from {index.name}"
    output.show(report, map(one_line, [summary, *report.notes]))


@app.command()
@grouped
def check(*, output: Output, db: Db = None) -> None:
    """Verify the index against the stored text."""
    try:
        with open_index(db) as index, progress_bar("Checking") as progress:
            checkup = index.check(progress=progress)
        good = f"{index.name} is sound: {plural(checkup.documents, 'document')}"
        bad = f"{index.name} is damaged. Rebuild it with `docindex reindex`, or restore a copy."
        lines = [*checkup.problems, good if checkup.ok else bad]
    except DamagedIndexError as error:  # Too damaged to open.
        checkup, lines = Checkup(False, 0, [str(error)]), [str(error)]
    output.show(checkup, map(one_line, lines))
    if not checkup.ok:
        raise typer.Exit(PARTLY_DONE)


@app.command()
@grouped
def optimize(*, output: Output, db: Db = None) -> None:
    """Merge segments and reclaim space."""
    with open_index(db) as index:
        with progress_bar("Optimizing"):
            index.optimize()
        _report(index, output, "Optimized {index}: {count} in {size}")


@app.command()
@grouped
def reindex(*, settings: _Settings, output: Output, db: Db = None) -> None:
    """Rebuild from the stored text, with any new settings."""
    with open_index(db) as index:
        with progress_bar("Reindexing") as progress:
            index.reindex(progress=progress, **settings.arguments)
        _report(index, output, "Reindexed {count} in {index} {settings}")


@app.command()
@grouped
def upgrade(*, output: Output, db: Db = None) -> None:
    """Migrate an index that an older release made."""
    with progress_bar("Upgrading") as progress:
        done = docindex.upgrade(locate(db), progress=progress, on_wait=notice)
    output.show({"message": done}, [one_line(done)])


@app.command()
@grouped
def copy(
    *,
    destination: Annotated[str, typer.Argument(metavar="DEST", help="A path or URL that has no index yet.")],
    output: Output,
    db: Db = None,
) -> None:
    """Make a consistent copy in another file or server."""
    with progress_bar("Copying") as progress:
        copied = docindex.copy(locate(db), destination, progress=progress)
    output.show(copied, [one_line(f"Copied {plural(copied.documents, 'document')} to {copied.index}")])


def _report(index: Index, output: Output, template: str) -> None:
    stats = index.stats()
    values = {"index": index.name, **{name: getattr(stats, name) for name in ("documents", "analyzer", "language")}}
    settings = f"for {stats.language}" if stats.analyzer == "standard" else f"with the {stats.analyzer} analyzer"
    count, size = plural(stats.documents, "document"), f"{stats.bytes / 1e6:,.1f} MB"
    line = template.format(index=index.name, settings=settings, count=count, size=size)
    output.show({**values, "bytes": stats.bytes}, [one_line(line)])
