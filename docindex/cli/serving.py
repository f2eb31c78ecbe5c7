"""`serve`."""

import os
from typing import Annotated

import typer

from docindex.cli.opening import open_index
from docindex.cli.options import Db
from docindex.cli.terminal import notice

app = typer.Typer()


@app.command()
def serve(
    *,
    host: Annotated[
        str, typer.Option("--host", metavar="ADDRESS", help="Where to listen. Any but loopback requires a token.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option("--port", metavar="N", min=0, max=65535, help="0 takes any free port.")] = 8000,
    token: Annotated[
        str | None,
        typer.Option("--token", metavar="SECRET", help="What visitors must give. Default: DOCINDEX_TOKEN."),
    ] = None,
    allowed_hosts: Annotated[
        list[str] | None,
        typer.Option("--allow-host", metavar="NAME", help="Answer to this name, as behind a proxy. Repeats."),
    ] = None,
    db: Db = None,
) -> None:
    """Search and explore the index in a browser, and over a JSON API. Both only read."""
    from docindex.web import server

    token = os.environ.get("DOCINDEX_TOKEN") if token is None else token
    with open_index(db) as index:

        def announce(url: str) -> None:
            notice(f"Serving {index.name} at {url}{' to those with the token' if token else ''} (Ctrl-C stops it)")

        server.serve(index, host, port, token, allowed_hosts or (), announce)
