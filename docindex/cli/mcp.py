"""`mcp`."""

from typing import cast

from docindex.cli.options import Commands, Db, Filters, open_index
from docindex.search.request import FilterOptions

app = Commands()


@app.command()
def mcp(*, filters: Filters, db: Db = None) -> None:
    """Let an AI assistant search and read the documents that pass the filters, over the Model Context Protocol."""
    from docindex.mcp.server import Server

    with open_index(db) as index:
        Server(index, cast(FilterOptions, filters.arguments)).serve()
