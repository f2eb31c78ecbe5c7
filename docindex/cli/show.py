"""`show`, `list`, `sources`, `terms` and `stats`."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated

import typer

from docindex.cli.hits import INDENT, text_lines
from docindex.cli.options import Commands, Db, Filters, Full, Limit, Offset, Sort, open_index, option
from docindex.cli.output import ListOutput, Output, as_rows, table
from docindex.phrasing import as_shown
from docindex.results import Source, StoredDocument

app = Commands()


@app.command()
def show(
    *,
    name: Annotated[str, typer.Argument(metavar="ID", help="A document: its id, or source/id.")],
    passage: Annotated[int | None, option("--passage", "N", "Only this passage, counted from 1.")] = None,
    around: Annotated[int, option("--around", "K", "With --passage, also so many before and after it.")] = 0,
    page: Annotated[int | None, option("--page", "N", "Only this page or slide, counted from 1.")] = None,
    full: Annotated[bool, typer.Option("--full", hidden=True)] = True,
    output: Output,
    db: Db = None,
) -> None:
    """Print a document, or a part of it, with its fields."""
    with open_index(db) as index:
        document = index.show(name, passage=passage, around=around, page=page)
    output.show(document, _document_lines(document))


@app.command("list")
def list_documents(
    *,
    n: Limit = None,
    offset: Offset = 0,
    sort: Sort = None,
    filters: Filters,
    full: Full = False,
    output: ListOutput,
    db: Db = None,
) -> None:
    """List documents in the order they were added, or by a field."""
    with output.open_index(db) as index:
        documents = index.list(n, offset=offset, sort=sort, full=full, **filters.arguments)
    rows = as_rows(documents, without=() if full else ["text"])
    output.show(
        rows, _list_lines(documents), columns=("id", "source", "title", "link", "origin"), if_none="No documents."
    )


@app.command()
def sources(*, output: ListOutput, db: Db = None) -> None:
    """List the sources, with their sizes and places."""
    with output.open_index(db) as index:
        found = index.sources()
    lines = table([(each.name, each.documents, _place(each)) for each in found], ["source", "documents", "place"])
    output.show(as_rows(found), lines, columns=("name", "documents", "place", "options"), if_none="No sources.")


@app.command()
def terms(
    *,
    prefix: Annotated[str, typer.Argument(metavar="PREFIX", help="Only words that start so.")] = "",
    n: Limit = None,
    output: ListOutput,
    db: Db = None,
) -> None:
    """List words by how many documents have them."""
    with output.open_index(db) as index:
        found = index.terms(n, prefix=prefix)
    lines = table(((term.documents, term.term) for term in found), ["documents", "word"])
    output.show(as_rows(found), lines, columns=("term", "stem", "documents"), if_none="No words.")


@app.command()
def stats(*, output: Output, db: Db = None) -> None:
    """Count what the index holds."""
    with open_index(db) as index:
        values = {"index": index.name, **asdict(index.stats())}
    shown = values | {"fields": ", ".join(values["fields"])}
    output.show(values, table((name, value) for name, value in shown.items() if value is not None))


def _document_lines(document: StoredDocument) -> Iterator[str]:
    own = [(name, getattr(document, name)) for name in ("id", "source", "title", "link")]
    own += [("origin", document.origin)] if document.origin != "program" else []  # That leads to no original.
    fields = [(name, as_shown(value)) for name, value in document.fields.items()]
    yield from table([(f"{name}:", value) for name, value in own + fields if value is not None])
    yield ""
    yield from text_lines(document.text or "")


def _list_lines(documents: list[StoredDocument]) -> Iterator[str]:
    heads = table((document.source, document.id, document.title) for document in documents)
    for head, document in zip(heads, documents, strict=True):
        yield head
        if document.text:
            yield from text_lines(document.text, INDENT)


def _place(source: Source) -> str:
    place = source.place or {}
    where = ":".join(str(place[key]) for key in ("machine", "path") if place.get(key))
    return f"{where}: {place['query']}" if "query" in place else where
