"""`evaluate`, and its `ranking` command."""

from pathlib import Path
from typing import Annotated

import typer

from docindex.cli import comparing
from docindex.cli.opening import open_index
from docindex.cli.options import Db, Expand, Rank, grouped
from docindex.cli.output import Output
from docindex.cli.terminal import notice, progress_bar

app = typer.Typer()
evaluate = typer.Typer(help="Measure ranking, neighbours or clusters against known answers.", no_args_is_help=True)
app.add_typer(evaluate, name="evaluate")
evaluate.add_typer(comparing.evaluate)


@evaluate.command()
@grouped
def ranking(
    *,
    queries: Annotated[
        Path,
        typer.Option("--queries", metavar="FILE", help="BEIR JSONL, TREC topics, or an id and a text on each line."),
    ],
    qrels: Annotated[Path, typer.Option("--qrels", metavar="FILE", help="Relevance judgements, BEIR or TREC.")],
    rank: Rank = "cosine",
    expand: Expand = False,
    output: Output,
    db: Db = None,
) -> None:
    """Measure nDCG@10, MAP, MRR and recall@100. Queries are taken as plain words."""
    with open_index(db) as index, progress_bar("Evaluating") as progress:
        scores = index.evaluate_ranking(queries, qrels, rank=rank, expand=expand, progress=progress, on_note=notice)
    comparing.show_scores(scores, output)
