"""`duplicates`, and the commands of `evaluate` that compare with known labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from docindex.cli.clusters import Name
from docindex.cli.hits import INDENT
from docindex.cli.opening import open_index
from docindex.cli.options import Db, Filters, Rank, grouped
from docindex.cli.output import ListOutput, Output, as_rows, table
from docindex.cli.terminal import progress_bar, styled
from docindex.phrasing import plural

app = typer.Typer()
evaluate = typer.Typer()


@dataclass(frozen=True)
class Labels:
    label: Annotated[str | None, typer.Option("--label", metavar="FIELD", help="The field with the labels.")] = None
    label_file: Annotated[
        Path | None, typer.Option("--label-file", metavar="CSV", help="A file with the columns id and label.")
    ] = None


@app.command()
@grouped
def duplicates(
    *,
    threshold: Annotated[
        float, typer.Option("--threshold", metavar="COSINE", help="How alike two documents must be, up to 1.")
    ] = 0.9,
    filters: Filters,
    output: ListOutput,
    db: Db = None,
) -> None:
    """Find groups of near-identical documents."""
    with open_index(db) as index, progress_bar("Comparing"):
        groups = index.duplicates(threshold, **filters.arguments)

    def lines() -> Iterator[str]:
        for group in groups:
            yield styled(plural(group.size, "document"), bold=True)
            yield from (INDENT + line for line in table((one.source, one.id) for one in group.documents))

    rows = [{"group": number, **row} for number, group in enumerate(groups, 1) for row in as_rows(group.documents)]
    output.show(rows, lines(), columns=("group", "id", "source"), value=groups, if_none="No duplicates.")


@evaluate.command()
@grouped
def neighbours(
    *,
    labels: Labels,
    n: Annotated[int, typer.Option("-n", metavar="N", min=1, help="How many neighbours of each document.")] = 10,
    rank: Rank = "tfidf",
    output: Output,
    db: Db = None,
) -> None:
    """Measure the mean share of each document's nearest that have its label."""
    with open_index(db) as index, progress_bar("Comparing"):
        show_scores(index.evaluate_neighbours(n, rank=rank, **vars(labels)), output)


@evaluate.command()
@grouped
def clusters(*, labels: Labels, name: Name = "default", output: Output, db: Db = None) -> None:
    """Measure a clustering's NMI, ARI and purity."""
    with open_index(db) as index:
        show_scores(index.evaluate_clusters(name=name, **vars(labels)), output)


def show_scores(scores: dict[str, float], output: Output) -> None:
    rows = [(name, f"{value:.4f}" if isinstance(value, float) else value) for name, value in scores.items()]
    output.show(scores, table(rows))
