"""`serve`."""

import os
from typing import Annotated

from docindex.cli.options import Commands, Db, locate, option
from docindex.cli.terminal import notice

app = Commands()


@app.command()
def serve(
    *,
    host: Annotated[
        str, option("--host", "ADDRESS", "Where to listen. Any but loopback requires a token.")
    ] = "127.0.0.1",
    port: Annotated[int, option("--port", "N", "0 takes any free port.", min=0, max=65535)] = 8000,
    token: Annotated[
        str | None, option("--token", "SECRET", "What visitors must give. Default: DOCINDEX_TOKEN.")
    ] = None,
    allowed_hosts: Annotated[
        list[str] | None, option("--allow-host", "NAME", "Answer to this name, as behind a proxy. Repeats.")
    ] = None,
    workers: Annotated[
        int, option("--workers", "N", "How many processes answer. Each uses a core.", min=1, max=64)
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
