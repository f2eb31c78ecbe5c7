"""The ASGI application: which function answers at which path."""

import mimetypes
from collections.abc import Awaitable, Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, get_type_hints

from fastapi import Request, Response
from fastapi.staticfiles import StaticFiles
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.routing import Mount, Route
from starlette.types import ASGIApp

from docindex.errors import DocindexError
from docindex.index import Index
from docindex.web import api, reference
from docindex.web.access import Guard, Policy
from docindex.web.pages import document, search, themes
from docindex.web.parameters import Parameters
from docindex.web.responses import as_json, explain
from docindex.web.threads import Threads

_Endpoint = Callable[[Index, Any], Any]
"""Takes the index and `asked`, whose annotation gives the parameters. Returns a response, or a value for JSON."""

_PAGES: dict[str, _Endpoint] = {
    "/": search.results,
    "/filter": search.add_filter,
    "/document": document.show,
    "/themes": themes.overview,
    "/theme": themes.show,
}
_API: dict[str, _Endpoint] = {f"/api/{endpoint.__name__}": endpoint for endpoint in api.ENDPOINTS}


def create_app(index: Index, policy: Policy) -> ASGIApp:
    mimetypes.add_type("text/javascript", ".js")  # The registry of Windows may say text/plain, which no browser runs.
    threads, openapi = Threads(), cache(partial(reference.describe, policy.token is not None))
    routes = [
        *(Route(path, _handler(endpoint, index, threads)) for path, endpoint in (_API | _PAGES).items()),
        Route("/openapi.json", lambda _: as_json(openapi())),
        Route("/docs", lambda _: reference.show(openapi())),
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
    ]
    app = Starlette(routes=routes, exception_handlers=dict.fromkeys([DocindexError, HTTPException, Exception], explain))
    app.router.redirect_slashes = False
    return Guard(app, policy)


def _handler(endpoint: _Endpoint, index: Index, threads: Threads) -> Callable[[Request], Awaitable[Response]]:
    model: type[Parameters] = get_type_hints(endpoint)["asked"]

    def respond(query_string: bytes) -> Response:
        answer = endpoint(index, model.parse(query_string))
        return answer if isinstance(answer, Response) else as_json(answer)

    async def handle(request: Request) -> Response:
        return await threads.run(partial(respond, request.scope["query_string"]))

    return handle
