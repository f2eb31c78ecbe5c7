"""The ASGI application: which function answers at which path."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, get_type_hints

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from docindex import __version__
from docindex.errors import DocindexError
from docindex.index import Index
from docindex.web import api
from docindex.web.guard import Guard
from docindex.web.pages import document, reference, search, themes
from docindex.web.parameters import Parameters
from docindex.web.responses import as_json, explain
from docindex.web.workers import Workers

_PAGES: dict[str, Callable[[Index, Any], Response]] = {
    "/": search.results,
    "/filter": search.add_filter,
    "/document": document.show,
    "/themes": themes.overview,
    "/theme": themes.show,
}


class Refusal(BaseModel):
    error: str


_REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Refusal, "description": "400: a bad parameter. 401: no valid token. 404: nothing has that name."},
    503: {"model": Refusal, "description": "The database cannot be read just now."},
}


def create_app(index: Index, *, token: str | None = None, hosts: Collection[str] | None = ()) -> ASGIApp:
    """It answers to loopback names and to `hosts`, or with `hosts=None` to any name."""
    app = FastAPI(title="docindex", version=__version__, docs_url=None, redoc_url=None, redirect_slashes=False)
    workers = Workers()

    def handler(endpoint: Callable[[Index, Any], Any], respond: Callable[[Any], Response]) -> Callable[[Request], Any]:
        model: type[Parameters] = get_type_hints(endpoint)["asked"]

        async def handle(request: Request) -> Response:
            asked = model.parse(request.scope["query_string"])
            return await workers.run(lambda: respond(endpoint(index, asked)))

        return handle

    for endpoint in api.ENDPOINTS:
        hints, name = get_type_hints(endpoint), endpoint.__name__
        extra = {"parameters": list(hints["asked"].described())} | ({"security": []} if name == "health" else {})
        described = {"name": name, "operation_id": name, "description": endpoint.__doc__, "openapi_extra": extra}
        app.get(f"/api/{name}", response_model=hints["return"], responses=_REFUSALS, **described)(
            handler(endpoint, as_json)
        )
    for path, page in _PAGES.items():
        app.add_route(path, handler(page, lambda response: response), include_in_schema=False)
    app.add_route("/docs", lambda _: reference.show(app.openapi()), include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in DocindexError, HTTPException, Exception:
        app.add_exception_handler(kind, explain)
    if token is not None:
        app.openapi()["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        app.openapi()["security"] = [{"token": []}]
    return Guard(app, token, hosts)
