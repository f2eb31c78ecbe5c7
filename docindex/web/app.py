"""The ASGI application: which function answers at which path."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any, get_type_hints

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from docindex import __version__
from docindex.errors import DocindexError
from docindex.index import Index
from docindex.web import api
from docindex.web.answers import Refusal
from docindex.web.guard import Guard
from docindex.web.pages import document, reference, search, themes
from docindex.web.parameters import Parameters
from docindex.web.policy import Policy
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
_REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Refusal, "description": "400: a bad parameter. 401: no valid token. 404: nothing has that name."},
    503: {"model": Refusal, "description": "The database cannot be read just now."},
}


def create_app(index: Index, policy: Policy) -> ASGIApp:
    app = FastAPI(title="docindex", version=__version__, docs_url=None, redoc_url=None, redirect_slashes=False)
    threads = Threads()
    for endpoint in api.ENDPOINTS:
        app.add_api_route(f"/api/{endpoint.__name__}", _handler(endpoint, index, threads), **_description(endpoint))
    for path, page in _PAGES.items():
        app.add_route(path, _handler(page, index, threads), include_in_schema=False)
    app.add_route("/docs", lambda _: reference.show(app.openapi()), include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in DocindexError, HTTPException, Exception:
        app.add_exception_handler(kind, explain)
    if policy.token is not None:
        app.openapi()["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        app.openapi()["security"] = [{"token": []}]
    return Guard(app, policy)


def _handler(endpoint: _Endpoint, index: Index, threads: Threads) -> Callable[[Request], Awaitable[Response]]:
    model: type[Parameters] = get_type_hints(endpoint)["asked"]

    def respond(query_string: bytes) -> Response:
        answer = endpoint(index, model.parse(query_string))
        return answer if isinstance(answer, Response) else as_json(answer)

    async def handle(request: Request) -> Response:
        return await threads.run(partial(respond, request.scope["query_string"]))

    return handle


def _description(endpoint: _Endpoint) -> dict[str, Any]:
    """What FastAPI makes the OpenAPI description from."""
    hints = get_type_hints(endpoint)
    extra: dict[str, Any] = {"parameters": list(hints["asked"].described())}
    return {
        "name": endpoint.__name__,
        "operation_id": endpoint.__name__,
        "description": endpoint.__doc__,
        "response_model": hints["return"],
        "responses": _REFUSALS,
        "openapi_extra": extra | {"security": []} if endpoint is api.health else extra,
    }
