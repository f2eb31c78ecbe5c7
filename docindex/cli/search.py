"""`query`, `similar`, `duplicates` and `synonyms`."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from docindex.cli.hits import INDENT, hit_lines
from docindex.cli.options import (
    Commands,
    Count,
    Db,
    Expand,
    Filters,
    Full,
    Fuzzy,
    Offset,
    QueryRank,
    SimilarRank,
    Sort,
    open_index,
    option,
)
from docindex.cli.output import ListOutput, Output, as_rows, table
from docindex.cli.terminal import notice, one_line, progress_bar, styled
from docindex.documents import full_text
from docindex.errors import InputError
from docindex.phrasing import plural
from docindex.results import Hits
from docindex.search.request import SearchRequest

app = Commands()

COLUMNS = ("id", "source", "score", "title", "snippet", "link", "passage")

_EXCLUDED_WORD = re.compile(r"-(?!-|$|[hno]$|n\d+$)")


class _QueryCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Keep `-old` from being read as `-o ld`: with a space before it, it is a word to exclude."""
        with_value = {name for option in self.params if not getattr(option, "is_flag", True) for name in option.opts}
        spaced = [
            f" {argument}" if _EXCLUDED_WORD.match(argument) and previous not in with_value else argument
            for previous, argument in zip(["", *args], args, strict=False)
        ]
        return super().parse_args(ctx, spaced)


@app.command(cls=_QueryCommand)
def query(
    *,
    words: Annotated[list[str] | None, typer.Argument(metavar="WORD...", help="What to look for.")] = None,
    n: Count = 10,
    offset: Offset = 0,
    rank: QueryRank = None,
    match_all: Annotated[bool, typer.Option("--all", help="Require every word.")] = False,
    fuzzy: Fuzzy = False,
    passages: Annotated[bool, typer.Option("--passages", help="Find passages, several of a document too.")] = False,
    sort: Sort = None,
    filters: Filters,
    facets: Annotated[
        list[str] | None, option("--facet", "FIELD", "Count all matches by value, or by FIELD:month. Repeats.")
    ] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Split each score by word.")] = False,
    expand: Expand = False,
    batch: Annotated[Path | None, option("--batch", "FILE", "Run a query for each line; - is standard input.")] = None,
    full: Full = False,
    output: ListOutput,
    db: Db = None,
) -> None:
    """Find the best matches, with snippets.

    Any word may match. "a phrase", +word and AND require; -word and NOT exclude; OR, parentheses, prefix* and
    title:word work too. The shell removes one pair of quotes, so write a phrase as '"battery life"'.
    """
    if bool(words) == (batch is not None):
        raise InputError('Give either words or --batch FILE, as in: docindex query "battery life"')
    request = SearchRequest(
        n=n,
        offset=offset,
        rank=rank,
        match_all=match_all,
        fuzzy=fuzzy,
        passages=passages,
        details=not output.ids,
        full=full,
        explain=explain,
        expand=expand,
        facets=facets,
        sort=sort,
        suggest=not batch,
        **filters.arguments,
    )
    with output.open_index(db, batch) as index:
        if batch:
            texts = _lines_of(batch)
            _show_batch(texts, index.search_many(texts, request), offset, output)
        else:
            _show(index.search(" ".join(map(str.strip, words or ())), request), offset, output)


@app.command()
def similar(
    *,
    name: Annotated[str | None, typer.Argument(metavar="ID", help="A document: its id, or source/id.")] = None,
    file: Annotated[Path | None, option("--file", "PATH", "A file that need not be indexed.")] = None,
    n: Count = 10,
    rank: SimilarRank = "tfidf",
    filters: Filters,
    full: Full = False,
    output: ListOutput,
    db: Db = None,
) -> None:
    """Find the documents nearest to one, itself left out."""
    if (name is None) == (file is None):
        raise InputError("Give either a document's id or --file PATH.")
    with output.open_index(db, file) as index:
        text = _text_of(file) if file else None
        hits = index.similar(name, n, text=text, rank=rank, details=not output.ids, full=full, **filters.arguments)
    _show(hits, 0, output)


@app.command()
def duplicates(
    *,
    threshold: Annotated[float, option("--threshold", "COSINE", "How alike two documents must be, up to 1.")] = 0.9,
    filters: Filters,
    output: ListOutput,
    db: Db = None,
) -> None:
    """Find groups of near-identical documents."""
    with output.open_index(db) as index, progress_bar("Comparing"):
        groups = index.duplicates(threshold, **filters.arguments)

    def lines() -> Iterator[str]:
        for group in groups:
            yield styled(plural(group.size, "document"), bold=True)
            yield from (INDENT + line for line in table((one.source, one.id) for one in group.documents))

    rows = [{"group": number, **row} for number, group in enumerate(groups, 1) for row in as_rows(group.documents)]
    output.show(rows, lines(), columns=("group", "id", "source"), value=groups, if_none="No duplicates.")


@app.command()
def synonyms(
    *,
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help="In Solr's format; - is standard input.")] = None,
    output: Output,
    db: Db = None,
) -> None:
    """Show the synonyms that queries use, or replace them.

    A line such as "tv, television" makes each entry find all. "telly => television" works one way.
    """
    from docindex.search.synonyms import count_rules

    with open_index(db) as index:
        if file:
            index.set_synonyms(_lines_of(file))
        lines = index.synonyms()
        summary = f"{index.name} has {plural(count_rules(lines), 'rule')} of synonyms"
    if not (lines or file or output.json):
        notice("No synonyms.")
    output.show({"lines": lines}, map(one_line, [summary] if file else lines))


def _show(hits: Hits, offset: int, output: ListOutput) -> None:
    if hits.note:
        notice(hits.note)
    if hits.corrections:
        notice(f"Also searched for: {', '.join(hits.corrections.values())}")
    if hits.expansion:
        notice(f"Added: {', '.join(added.term for added in hits.expansion)}")
    if hits.total:
        notice(f"{plural(hits.total, 'document')} matched.")
    rows, lines = _rows(hits), hit_lines(hits, offset, stars=output.path is not None)
    if hits.facets and output.format in ("csv", "xlsx"):
        counts = [{"field": field, **row} for field, values in hits.facets.items() for row in as_rows(values)]
        output.show(counts, lines, columns=("field", "value", "count"))
    else:
        value = {"hits": rows, **_facets(hits)} if hits.facets else None
        if_none = "" if hits.total else "No more matches." if offset else "No matches."
        output.show(rows, lines, columns=COLUMNS, value=value, if_none=if_none)
    sys.stdout.flush()
    if hits.excluded:
        notice(f"Left out by - or NOT: {plural(hits.excluded, 'matching document')}.")
    if hits.suggestion and not (hits and hits.corrections):
        notice(f"Did you mean: {hits.suggestion}")


def _show_batch(texts: list[str], answers: list[Hits], offset: int, output: ListOutput) -> None:
    if answers and answers[0].note:
        notice(answers[0].note)

    def lines() -> Iterator[str]:
        for text, hits in zip(texts, answers, strict=True):
            yield styled(text, bold=True)
            yield from hit_lines(hits, offset, stars=output.path is not None)
            yield ""

    value: list[dict[str, Any]] = [
        {
            "query": text,
            "hits": _rows(hits),
            **_facets(hits),
            **({"expansion": hits.expansion} if hits.expansion else {}),
            **({"corrections": hits.corrections} if hits.corrections else {}),
        }
        for text, hits in zip(texts, answers, strict=True)
    ]
    rows = [
        {"query": answer["query"], "rank": rank, **row}
        for answer in value
        for rank, row in enumerate(answer["hits"], offset + 1)
    ]
    output.show(rows, lines(), columns=("query", "rank", *COLUMNS), value=value)


def _rows(hits: Hits) -> list[dict[str, Any]]:
    unasked = [name for name in ("text", "explanation") if hits and getattr(hits[0], name) is None]
    return as_rows(hits, without=["marks", *unasked])


def _facets(hits: Hits) -> dict[str, Any]:
    return {"total": hits.total, "facets": hits.facets} if hits.facets else {}


def _lines_of(path: Path) -> list[str]:
    from docindex.formats.decoding import read_lines

    return read_lines(sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes(), str(path))


def _text_of(path: Path) -> str:
    from docindex.formats.files import read_content
    from docindex.formats.limits import too_large
    from docindex.formats.options import Options

    options = Options()
    with path.open("rb") as file:
        data = file.read(options.max_size + 1)
    try:
        if len(data) > options.max_size:
            raise InputError(too_large(options.max_size))
        content = read_content(path.name, data, options)
    except InputError as error:
        raise InputError(f"{path} cannot be compared: {error}.") from None
    return full_text(content.title, content.text)
