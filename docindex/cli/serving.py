"""`serve`."""

import os
from typing import Annotated

import typer

from docindex.cli.opening import locate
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
    workers: Annotated[
        int, typer.Option("--workers", metavar="N", min=1, max=64, help="How many processes answer. Each uses a core.")
    ] = 1,
    db: Db = None,
) -> None:
    """Search and explore the index in a browser, and over a JSON API. Both only read."""
    from docindex.web import server

    token = os.environ.get("DOCINDEX_TOKEN") if token is None else token

    def announce(name: str, url: str) -> None:
        notice(f"Serving {name} at {url}{' to those with the token' if token else ''} (Ctrl-C stops it)")

    server.serve(
        locate(db), host, port, token=token, allowed_hosts=allowed_hosts or (), workers=workers, ready=announce
    )
