"""`cluster` and its commands."""

import sys
from collections.abc import Container
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from docindex.cli.cluster_lists import number_or_dash, show_clusters
from docindex.cli.hits import hit_lines
from docindex.cli.options import Commands, Count, Db, Filters, Full, Name, open_index, option
from docindex.cli.output import ListOutput, Output, as_rows, table
from docindex.cli.terminal import notice, one_line, progress_bar, styled
from docindex.clusters.notices import shown_filters
from docindex.clusters.results import Clustering
from docindex.engine.membership import OTHER_KEY, OTHER_LABEL
from docindex.errors import InputError
from docindex.phrasing import plural
from docindex.results import Hits
from docindex.search import request

app = Commands()
cluster = Commands(help="Group documents into themes, and look at them.", no_args_is_help=True)
app.add_typer(cluster, name="cluster")

Terms = Annotated[int, option("--terms", "N", "How many top terms to show, up to 50.", min=0)]
Number = Annotated[str, typer.Argument(metavar="N", help="The cluster's number or key, or other.")]
Mean = Annotated[str | None, option("--mean", "FIELD", "Add each cluster's mean of a field of numbers.")]
By = Annotated[
    str | None, option("--by", "FIELD[:PERIOD]", "Count by a field; for dates, as in date:week or date:month.")
]


@cluster.command()
def fit(
    *,
    k: Annotated[str, option("-k", "N|auto", "How many clusters.")] = "auto",
    name: Annotated[str, option("--name", "NAME", "Store it under this name.")] = "default",
    seed: Annotated[int, option("--seed", "N", "The same seed gives the same clusters.")] = 0,
    ngrams: Annotated[int, option("--ngrams", "N", "Compare phrases of up to N words too.")] = 1,
    min_df: Annotated[
        str | None, option("--min-df", "COUNT|SHARE", "Leave out terms in fewer documents: 5, 0.05.")
    ] = None,
    max_df: Annotated[str, option("--max-df", "COUNT|SHARE", "Leave out terms in more documents.")] = "1.0",
    ignore: Annotated[list[str] | None, option("--ignore", "WORD", "Leave out this word. Repeats.")] = None,
    scheduler: Annotated[str | None, option("--scheduler", "ADDRESS", "Assign documents on Dask's workers.")] = None,
    terms: Terms = 10,
    filters: Filters,
    output: ListOutput,
    db: Db = None,
) -> None:
    """Run KMeans and store the result, replacing any with the same name."""
    options = {"name": name, "seed": seed, "ngrams": ngrams, "terms": terms, "ignore": ignore, **filters.arguments}
    options |= {"min_df": min_df and _number(min_df), "max_df": _number(max_df)}
    with output.open_index(db) as index, ExitStack() as stack:
        if scheduler:
            from docindex.workers import dask_executor

            options["executor"] = stack.enter_context(dask_executor(scheduler))[0]
        clusters = index.cluster_fit(_number(k), progress=stack.enter_context(progress_bar("Clustering")), **options)
    stored = clusters.clustering
    counts = f"{plural(stored.clusters, 'cluster')} of {plural(stored.documents, 'document')}"
    notice(f'Stored {counts} as "{stored.name}" in {index.name}')
    if stored.ignore and ignore is None:
        notice(f'Still ignoring {", ".join(stored.ignore)}. To stop, give --ignore "".')
    show_clusters(clusters, output)


@cluster.command("list")
def list_(
    *,
    name: Name = "default",
    terms: Terms = 10,
    by: By = None,
    mean: Mean = None,
    filters: Filters,
    output: ListOutput,
    db: Db = None,
) -> None:
    """Show each cluster's size, label and top terms."""
    with output.open_index(db) as index:
        show_clusters(index.cluster_list(terms=terms, by=by, mean=mean, **_arguments(name, filters)), output, mean)


@cluster.command()
def show(
    number: Number,
    *,
    n: Count = 5,
    name: Name = "default",
    terms: Terms = 10,
    full: Full = False,
    filters: Filters,
    output: ListOutput,
    db: Db = None,
) -> None:
    """Show a cluster's most typical documents."""
    if filters.cluster is not None:
        raise InputError("`cluster show` takes its cluster as N, without --cluster.")
    arguments = _arguments(name, filters, without=["cluster", "clustering"])
    with output.open_index(db) as index:
        found = index.cluster_show(number, n, terms=terms, full=full, **arguments)
    heading = f"{number_or_dash(found.cluster)}  {plural(found.size, 'document')}  {styled(found.label, bold=True)}"
    lines = [heading, one_line(", ".join(term.term for term in found.terms)), "", *hit_lines(Hits(found.documents))]
    rows = as_rows(found.documents, without=["marks", "explanation", *([] if full else ["text"])])
    output.show(rows, lines, columns=("id", "source", "score"), value=as_rows([found])[0] | {"documents": rows})


@cluster.command()
def members(*, name: Name = "default", full: Full = False, filters: Filters, output: ListOutput, db: Db = None) -> None:
    """List every document with its cluster."""
    with output.open_index(db) as index:
        found = index.cluster_members(full=full, **_arguments(name, filters, without=["clustering"]))
    cells = ((number_or_dash(one.cluster), f"{one.score:.2f}", one.label, one.source, one.id) for one in found)
    lines = table(cells, ["cluster", "score", "label", "source", "id"])
    columns = "id", "source", "cluster", "label", "score", "title"
    output.show(as_rows(found, without=[] if full else ["text"]), lines, columns=columns)


@cluster.command()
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
    output.show(found, table([(number_or_dash(found.cluster), f"{found.score:.2f}", found.label)]))
    if found.poor:
        notice("It resembles no cluster." if found.cluster is None else "It fits that cluster poorly.")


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
def merge(
    numbers: Annotated[list[str], typer.Argument(metavar="N M...", help="The clusters' numbers or keys.")],
    *,
    name: Name = "default",
    terms: Terms = 10,
    output: ListOutput,
    db: Db = None,
) -> None:
    """Merge clusters into the first of them."""
    with output.open_index(db) as index:
        clusters = index.cluster_merge(numbers, name=name, terms=terms)
    notice(f"Merged {', '.join(numbers[1:])} into cluster {numbers[0]} in {index.name}")
    show_clusters(clusters, output)


@cluster.command()
def split(
    number: Number,
    *,
    k: Annotated[str, option("-k", "N|auto", "How many clusters to make of it.")] = "2",
    name: Name = "default",
    terms: Terms = 10,
    output: ListOutput,
    db: Db = None,
) -> None:
    """Split a cluster, or make clusters of Other."""
    with output.open_index(db) as index:
        clusters = index.cluster_split(number, _number(k), name=name, terms=terms)
    notice(f"Split {_cluster(number)} in {index.name}")
    show_clusters(clusters, output)


@cluster.command()
def move(
    given: Annotated[list[str], typer.Argument(metavar="ID...", help="Ids or paths, or - for one a line from stdin.")],
    *,
    to: Annotated[str, option("--to", "N", "The cluster's number or key, or other.")],
    name: Name = "default",
    terms: Terms = 10,
    output: ListOutput,
    db: Db = None,
) -> None:
    """Put documents in a cluster, where they stay through any edits."""
    ids = list(dict.fromkeys(filter(None, sys.stdin.read().splitlines()) if given == ["-"] else given))
    with output.open_index(db) as index:
        clusters = index.cluster_move(ids, to, name=name, terms=terms)
    notice(f"Moved {plural(len(ids), 'document')} to {_cluster(to)} in {index.name}")
    show_clusters(clusters, output)


@cluster.command()
def plot(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A .png, .svg or .pdf file.")],
    *,
    name: Name = "default",
    by: By = None,
    mean: Mean = None,
    filters: Filters,
    db: Db = None,
) -> None:
    """Draw a labelled map of the documents, or with --by the themes over time."""
    with open_index(db) as index:
        missing = index.cluster_plot(file, by=by, mean=mean, **_arguments(name, filters))
    notice(f"Wrote {file}")
    if missing:
        notice(f'No installed font has "{missing[:5]}". Install Noto Sans for that script, or write an .svg file.')


@cluster.command()
def runs(*, output: ListOutput, db: Db = None) -> None:
    """List the stored clusterings."""
    with output.open_index(db) as index:
        found = index.cluster_runs()
    cells = [(run.name, run.clusters, run.documents, run.added, run.fitted_at, _filters_of(run)) for run in found]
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


def _cluster(given: str) -> str:
    return OTHER_LABEL if given.lower() == OTHER_KEY else f"cluster {given}"


def _number(text: str) -> Any:
    """The text as an int or a float. Any other text is returned as it is, for `cluster_fit` to accept or refuse."""
    try:
        return int(text) if text.removeprefix("-").isdecimal() else float(text)
    except ValueError:
        return text


def _arguments(name: str, filters: Filters, without: Container[str] = ()) -> dict[str, Any]:
    """The filters and `name` as keywords. Either of --name and --clustering stands for both if it is given alone."""
    name = filters.clustering if name == "default" else name
    arguments = filters.arguments | {"name": name} | ({"clustering": name} if filters.clustering == "default" else {})
    return {key: value for key, value in arguments.items() if key not in without}


def _filters_of(run: Clustering) -> str:
    return shown_filters(request.Filters.of(run.where, run.source, run.cluster, run.clustering or "", run.any_of))
