"""`cluster` and its commands."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from docindex.cli.hits import hit_lines
from docindex.cli.opening import open_index
from docindex.cli.options import Count, Db, Filters, Full, grouped
from docindex.cli.output import ListOutput, Output, as_rows, table
from docindex.cli.terminal import notice, one_line, progress_bar, styled
from docindex.cli.themes import filters_of, show_clusters
from docindex.phrasing import plural
from docindex.results import Hits

app = typer.Typer()
cluster = typer.Typer(help="Group documents into themes, and look at them.", no_args_is_help=True)
app.add_typer(cluster, name="cluster")

Name = Annotated[str, typer.Option("--name", metavar="NAME", help="Which clustering.")]
Terms = Annotated[int, typer.Option("--terms", metavar="N", min=0, help="How many top terms to show, up to 50.")]
Number = Annotated[int, typer.Argument(metavar="N", help="The cluster's number.")]
By = Annotated[
    str | None,
    typer.Option("--by", metavar="FIELD[:PERIOD]", help="Count by a field; for dates, as in date:week or date:month."),
]


@cluster.command()
@grouped
def fit(
    *,
    k: Annotated[str, typer.Option("-k", metavar="N|auto", help="How many clusters.")] = "auto",
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="Store it under this name.")] = "default",
    seed: Annotated[int, typer.Option("--seed", metavar="N", help="The same seed gives the same clusters.")] = 0,
    ngrams: Annotated[int, typer.Option("--ngrams", metavar="N", help="Compare phrases of up to N words too.")] = 1,
    min_df: Annotated[
        str | None, typer.Option("--min-df", metavar="COUNT|SHARE", help="Leave out terms in fewer documents: 5, 0.05.")
    ] = None,
    max_df: Annotated[
        str, typer.Option("--max-df", metavar="COUNT|SHARE", help="Leave out terms in more documents.")
    ] = "1.0",
    scheduler: Annotated[
        str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Assign documents on Dask's workers.")
    ] = None,
    terms: Terms = 10,
    filters: Filters,
    output: ListOutput,
    db: Db = None,
) -> None:
    """Run KMeans and store the result, in the place of any with the same name."""
    options = {"name": name, "seed": seed, "ngrams": ngrams, "terms": terms, **filters.arguments}
    options |= {"min_df": min_df and _number(min_df), "max_df": _number(max_df)}
    with open_index(db) as index, ExitStack() as stack:
        if scheduler:
            from docindex.workers import dask_executor

            options["executor"] = stack.enter_context(dask_executor(scheduler))[0]
        clusters = index.cluster_fit(_number(k), progress=stack.enter_context(progress_bar("Clustering")), **options)
    stored = clusters.clustering
    counts = f"{plural(stored.clusters, 'cluster')} of {plural(stored.documents, 'document')}"
    notice(f'Stored {counts} as "{stored.name}" in {index.name}')
    show_clusters(clusters, output)
    for label in clusters.unplaced_labels:
        notice(f'No new cluster clearly continues "{label}". Give the label again with `docindex cluster rename`.')


@cluster.command("list")
@grouped
def list_(*, name: Name = "default", terms: Terms = 10, by: By = None, output: ListOutput, db: Db = None) -> None:
    """Show each cluster's size, label and top terms."""
    with open_index(db) as index:
        show_clusters(index.cluster_list(name=name, terms=terms, by=by), output)


@cluster.command()
@grouped
def show(
    number: Number,
    *,
    n: Count = 5,
    name: Name = "default",
    terms: Terms = 10,
    full: Full = False,
    output: ListOutput,
    db: Db = None,
) -> None:
    """Show a cluster's most typical documents."""
    with open_index(db) as index:
        found = index.cluster_show(number, n, name=name, terms=terms, full=full)
    heading = f"{found.cluster}  {plural(found.size, 'document')}  {styled(found.label, bold=True)}"
    lines = [heading, one_line(", ".join(term.term for term in found.terms)), "", *hit_lines(Hits(found.documents))]
    rows = as_rows(found.documents, without=["marks", "explanation", *([] if full else ["text"])])
    output.show(rows, lines, columns=("id", "source", "score"), value=as_rows([found])[0] | {"documents": rows})


@cluster.command()
@grouped
def members(*, name: Name = "default", full: Full = False, filters: Filters, output: ListOutput, db: Db = None) -> None:
    """List every document with its cluster."""
    name = filters.clustering if name == "default" else name
    with open_index(db) as index:
        found = index.cluster_members(filters.cluster, name=name, where=filters.where, source=filters.source, full=full)

    def lines() -> Iterator[str]:
        cells = ((one.cluster, f"{one.score:.2f}", one.label, one.source, one.id) for one in found)
        yield from table(cells, ["cluster", "score", "label", "source", "id"])

    columns = "id", "source", "cluster", "label", "score", "title"
    output.show(as_rows(found, without=[] if full else ["text"]), lines(), columns=columns)


@cluster.command()
@grouped
def assign(
    words: Annotated[list[str], typer.Argument(metavar="TEXT...", help="The text, or - for standard input.")],
    *,
    name: Name = "default",
    output: Output,
    db: Db = None,
) -> None:
    """Show the cluster that a text would join. Nothing is stored."""
    with open_index(db) as index:
        found = index.cluster_assign(sys.stdin.read() if words == ["-"] else " ".join(words), name=name)
    output.show(found, [] if found.cluster is None else table([(found.cluster, f"{found.score:.2f}", found.label)]))
    if found.poor:
        notice("It shares no term with any cluster." if found.cluster is None else "It fits that cluster poorly.")


@cluster.command()
def rename(
    number: Number,
    label: Annotated[str, typer.Argument(metavar="LABEL", help="Its new label.")],
    name: Name = "default",
    db: Db = None,
) -> None:
    """Give a cluster a label of your own, which outlasts a refit."""
    with open_index(db) as index:
        index.cluster_rename(number, label, name=name)
    notice(f'Renamed cluster {number} to "{label}" in {index.name}')


@cluster.command()
def plot(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A .png, .svg or .pdf file.")],
    name: Name = "default",
    by: By = None,
    db: Db = None,
) -> None:
    """Draw a labelled map of the documents, or with --by the themes over time."""
    with open_index(db) as index:
        missing = index.cluster_plot(file, name=name, by=by)
    notice(f"Wrote {file}")
    if missing:
        notice(f'No installed font has "{missing[:5]}". Install Noto Sans for that script, or write an .svg file.')


@cluster.command()
@grouped
def runs(*, output: ListOutput, db: Db = None) -> None:
    """List the stored clusterings."""
    with open_index(db) as index:
        found = index.cluster_runs()
    cells = [(run.name, run.clusters, run.documents, run.added, run.fitted_at, filters_of(run)) for run in found]
    header = "name", "clusters", "documents", "added", "fitted", "filters"
    output.show(as_rows(found), table(cells, header), columns=header[:4])


@cluster.command()
def drop(
    given: Annotated[str | None, typer.Argument(metavar="NAME", help="The same as --name.")] = None,
    name: Name = "default",
    db: Db = None,
) -> None:
    """Remove a clustering. Its documents stay."""
    name = name if given is None else given
    with open_index(db) as index:
        index.cluster_drop(name)
    notice(f'Dropped the clustering "{name}" from {index.name}')


def _number(text: str) -> Any:
    """What is not a number is passed on as it is, for the API to refuse."""
    try:
        return int(text) if text.removeprefix("-").isdecimal() else float(text)
    except ValueError:
        return text
