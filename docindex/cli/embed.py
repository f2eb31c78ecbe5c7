"""`embed`."""

from contextlib import ExitStack
from typing import Annotated

import typer

from docindex.cli.options import Commands, Db, open_index, option
from docindex.cli.output import Output
from docindex.cli.terminal import notice, one_line, progress_bar
from docindex.errors import InputError
from docindex.phrasing import plural
from docindex.workers import dask_executor

app = Commands()


@app.command()
def embed(
    *,
    model: Annotated[
        str | None, option("--model", "NAME|FOLDER", "An ONNX sentence encoder. Default: the index's, else MiniLM.")
    ] = None,
    drop: Annotated[bool, typer.Option("--drop", help="Remove the vectors.")] = False,
    jobs: Annotated[int | None, option("--jobs -j", "N", "Tasks at once. Default: one a core.", min=1)] = None,
    scheduler: Annotated[str | None, option("--scheduler", "ADDRESS", "Spread the work over Dask's workers.")] = None,
    output: Output,
    db: Db = None,
) -> None:
    """Give every passage a vector, to search by meaning too.

    The model is fetched once, and runs on this machine. Stop it at any time: the next run goes on from there.
    """
    if drop and model is not None:
        raise InputError("Give either --model or --drop.")
    with open_index(db) as index, ExitStack() as stack:
        if drop:
            index.embed_drop()
            output.show({"model": None}, [one_line(f"Removed the vectors from {index.name}")])
            return
        executor, threads = stack.enter_context(dask_executor(scheduler)) if scheduler else (None, None)
        progress = stack.enter_context(progress_bar("Embedding"))
        done = index.embed(model, jobs=jobs or threads, executor=executor, progress=progress, on_note=notice)
    counts = {"reused": done.reused, "added meanwhile and left for the next run": done.unembedded}
    others = "".join(f"; {count:,} {label}" for label, count in counts.items() if count)
    output.show(done, [one_line(f"Embedded {plural(done.embedded, 'passage')} with {done.model}{others}")])
