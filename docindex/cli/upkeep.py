"""`init`, `check`, `optimize`, `reindex`, `upgrade`, `copy` and `export`."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import docindex
from docindex.cli.app import PARTLY_DONE
from docindex.cli.options import (
    DEFAULT_NAME,
    Commands,
    Db,
    Filters,
    locate,
    named_location,
    open_index,
    option,
)
from docindex.cli.output import Output
from docindex.cli.terminal import notice, one_line, progress_bar
from docindex.errors import DamagedIndexError
from docindex.formats.decoding import read_lines
from docindex.index import Index
from docindex.phrasing import plural
from docindex.results import Checkup

app = Commands()


@dataclass(frozen=True)
class _Settings:
    language: Annotated[
        str | None,
        option("--language", "NAME", "Stem for this language, or several: english,german. The default is english."),
    ] = None
    analyzer: Annotated[
        Literal["standard", "plain"] | None,
        typer.Option("--analyzer", help="How text becomes words; plain has no stems or stop words."),
    ] = None
    stop_words: Annotated[Path | None, option("--stop-words", "FILE", "One a line, instead of the language's own.")] = (
        None
    )
    add_stop_words: Annotated[Path | None, option("--add-stop-words", "FILE", "One a line, beside those in use.")] = (
        None
    )

    @property
    def arguments(self) -> dict[str, Any]:
        return {name: _words_in(value) if isinstance(value, Path) else value for name, value in vars(self).items()}

    def tell_of_replacing(self) -> None:
        if self.stop_words:
            notice(
                f"The words in {one_line(self.stop_words)} replace the language's own stop words. "
                "To add to a list, use --add-stop-words."
            )


def _words_in(path: Path) -> list[str]:
    return [line for line in read_lines(path.read_bytes(), str(path)) if not line.startswith("#")]


@app.command()
def init(*, settings: _Settings, output: Output, db: Db = None) -> None:
    """Create an index with settings other than the defaults."""
    with open_index(named_location(db) or DEFAULT_NAME, create=True, exist_ok=False, **settings.arguments) as index:
        _report(index, output, "Created {index} {settings}")
    settings.tell_of_replacing()


@app.command()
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
def optimize(*, output: Output, db: Db = None) -> None:
    """Merge segments and reclaim space."""
    with open_index(db) as index:
        with progress_bar("Optimizing"):
            index.optimize()
        _report(index, output, "Optimized {index}: {count} in {size}")


@app.command()
def reindex(*, settings: _Settings, output: Output, db: Db = None) -> None:
    """Rebuild from the stored text, with any new settings."""
    with open_index(db) as index:
        with progress_bar("Reindexing") as progress:
            index.reindex(progress=progress, **settings.arguments)
        _report(index, output, "Reindexed {count} in {index} {settings}")
    settings.tell_of_replacing()


@app.command()
def upgrade(*, output: Output, db: Db = None) -> None:
    """Migrate an index that an older release made."""
    with progress_bar("Upgrading") as progress:
        done = docindex.upgrade(locate(db), progress=progress, on_wait=notice)
    output.show({"message": done}, [one_line(done)])


@app.command()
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


@app.command()
def export(
    *,
    file: Annotated[Path | None, option("-o --output", "FILE", "Write to a file; .gz compresses.")] = None,
    filters: Filters,
    db: Db = None,
) -> None:
    """Write all documents as JSONL that add restores."""
    with open_index(db) as index:
        count = index.export(file or sys.stdout.buffer, **filters.arguments)
    if file:
        notice(f"Exported {plural(count, 'document')} to {one_line(file)}")


def _report(index: Index, output: Output, template: str) -> None:
    stats = index.stats()
    values = {"index": index.name, **{name: getattr(stats, name) for name in ("documents", "analyzer", "language")}}
    settings = f"for {stats.language}" if stats.analyzer == "standard" else f"with the {stats.analyzer} analyzer"
    count, size = plural(stats.documents, "document"), f"{stats.bytes / 1e6:,.1f} MB"
    line = template.format(index=index.name, settings=settings, count=count, size=size)
    output.show({**values, "bytes": stats.bytes}, [one_line(line)])
