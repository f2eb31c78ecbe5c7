"""`evaluate` and its commands."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from docindex.cli.options import Commands, Db, Expand, Fuzzy, Name, QueryRank, Rank, open_index, option
from docindex.cli.output import Output, table
from docindex.cli.terminal import notice, progress_bar

app = Commands()
evaluate = Commands(help="Measure ranking, neighbours or clusters against known answers.", no_args_is_help=True)
app.add_typer(evaluate, name="evaluate")


@evaluate.command()
def ranking(
    *,
    queries: Annotated[Path, option("--queries", "FILE", "BEIR JSONL, TREC topics, or an id and a text on each line.")],
    qrels: Annotated[Path, option("--qrels", "FILE", "Relevance judgements, BEIR or TREC.")],
    rank: QueryRank = None,
    expand: Expand = False,
    fuzzy: Fuzzy = False,
    output: Output,
    db: Db = None,
) -> None:
    """Measure nDCG@10, MAP, MRR and recall@100. Queries are taken as plain words."""
    with open_index(db) as index, progress_bar("Evaluating") as progress:
        scores = index.evaluate_ranking(
            queries, qrels, rank=rank, expand=expand, fuzzy=fuzzy, progress=progress, on_note=notice
        )
    _show_scores(scores, output)


@dataclass(frozen=True)
class Labels:
    label: Annotated[str | None, option("--label", "FIELD", "The field with the labels.")] = None
    label_file: Annotated[Path | None, option("--label-file", "CSV", "A file with the columns id and label.")] = None


@evaluate.command()
def neighbours(
    *,
    labels: Labels,
    n: Annotated[int, option("-n", "N", "How many neighbours of each document.", min=1)] = 10,
    rank: Rank = "tfidf",
    output: Output,
    db: Db = None,
) -> None:
    """Measure the mean share of each document's nearest that have its label."""
    with open_index(db) as index, progress_bar("Comparing"):
        _show_scores(index.evaluate_neighbours(n, rank=rank, **vars(labels)), output)


@evaluate.command()
def clusters(*, labels: Labels, name: Name = "default", output: Output, db: Db = None) -> None:
    """Measure a clustering's NMI, ARI and purity."""
    with open_index(db) as index:
        _show_scores(index.evaluate_clusters(name=name, **vars(labels)), output)


def _show_scores(scores: dict[str, float], output: Output) -> None:
    rows = [(name, f"{value:.4f}" if isinstance(value, float) else value) for name, value in scores.items()]
    output.show(scores, table(rows))
