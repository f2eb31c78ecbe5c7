"""`cluster` and its commands, and how clusters are laid out for a person."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from docindex.cli.hits import INDENT, hit_lines
from docindex.cli.options import Commands, Count, Db, Filters, Full, Name, open_index, option
from docindex.cli.output import ListOutput, Output, as_rows, table
from docindex.cli.terminal import notice, one_line, progress_bar, styled
from docindex.clusters.results import Clustering, Clusters
from docindex.phrasing import plural
from docindex.results import Hits

app = Commands()
cluster = Commands(help="Group documents into themes, and look at them.", no_args_is_help=True)
app.add_typer(cluster, name="cluster")

Terms = Annotated[int, option("--terms", "N", "How many top terms to show, up to 50.", min=0)]
Number = Annotated[int, typer.Argument(metavar="N", help="The cluster's number.")]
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
    _show_clusters(clusters, output)
    for label in clusters.unplaced_labels:
        notice(f'No new cluster clearly continues "{label}". Give the label again with `docindex cluster rename`.')


@cluster.command("list")
def list_(*, name: Name = "default", terms: Terms = 10, by: By = None, output: ListOutput, db: Db = None) -> None:
    """Show each cluster's size, label and top terms."""
    with output.open_index(db) as index:
        _show_clusters(index.cluster_list(name=name, terms=terms, by=by), output)


@cluster.command()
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
    with output.open_index(db) as index:
        found = index.cluster_show(number, n, name=name, terms=terms, full=full)
    heading = f"{found.cluster}  {plural(found.size, 'document')}  {styled(found.label, bold=True)}"
    lines = [heading, one_line(", ".join(term.term for term in found.terms)), "", *hit_lines(Hits(found.documents))]
    rows = as_rows(found.documents, without=["marks", "explanation", *([] if full else ["text"])])
    output.show(rows, lines, columns=("id", "source", "score"), value=as_rows([found])[0] | {"documents": rows})


@cluster.command()
def members(*, name: Name = "default", full: Full = False, filters: Filters, output: ListOutput, db: Db = None) -> None:
    """List every document with its cluster."""
    name = filters.clustering if name == "default" else name
    with output.open_index(db) as index:
        found = index.cluster_members(
            filters.cluster,
            name=name,
            where=filters.where,
            any_of=filters.any_of or None,
            source=filters.source,
            full=full,
        )
    cells = ((one.cluster, f"{one.score:.2f}", one.label, one.source, one.id) for one in found)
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


def _number(text: str) -> Any:
    """The text as an int or a float. Any other text is returned as it is, for `cluster_fit` to accept or refuse."""
    try:
        return int(text) if text.removeprefix("-").isdecimal() else float(text)
    except ValueError:
        return text


def _show_clusters(clusters: Clusters, output: ListOutput) -> None:
    is_split = clusters[0].by is not None
    value = as_rows(clusters, without=[] if is_split else ["by"])
    if is_split:
        rows = [
            {"cluster": one.cluster, "label": one.label, **row} for one in clusters for row in as_rows(one.by or ())
        ]
    else:
        rows = [row | {"terms": ", ".join(term.term for term in row["terms"])} for row in value]
    output.show(rows, _cluster_lines(clusters), columns=("cluster", "label"), value=value)
    sys.stdout.flush()
    for note in _notes(clusters.clustering):
        notice(note)


def _cluster_lines(clusters: Clusters) -> Iterator[str]:
    width = max(len(f"{one.size:,}") for one in clusters)
    for one in clusters:
        size = plural(one.size, "document").rjust(width + len(" documents") - (one.size == 1))
        yield f"{one.cluster:2}  {size}  {styled(one.label, bold=True)}"
        if one.terms:
            yield INDENT + styled(", ".join(term.term for term in one.terms), dim=True)
        shares = [("(none)" if s.value is None else str(s.value), s.count, f"{s.share:.0%}") for s in one.by or ()]
        yield from (INDENT + line for line in table(shares))


def _notes(run: Clustering) -> Iterator[str]:
    if run.added:
        advice = " Run `docindex cluster fit` again to find new themes." * (4 * run.poor > run.added)
        yield f"{plural(run.added, 'document')} came since the fit, of which {run.poor:,} fit poorly.{advice}"
    if run.unassigned:
        yield f"In no cluster, for want of a term in common with one: {plural(run.unassigned, 'document')}."
    if not run.open:
        yield f'New documents no longer join, because "{run.clustering}" was refitted or dropped. Fit this one again.'


def _filters_of(run: Clustering) -> str:
    within = [] if run.cluster is None else [f"cluster {run.cluster} of {run.clustering}"]
    return ", ".join(
        [
            *run.where,
            *([" or ".join(run.any_of)] if run.any_of else []),
            *(f"source {source}" for source in run.source),
            *within,
        ]
    )
