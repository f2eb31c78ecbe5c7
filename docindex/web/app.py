"""The ASGI application: which function answers at which path."""

import mimetypes
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, get_type_hints

from fastapi import Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from docindex.index import Index
from docindex.web import api, reference
from docindex.web.pages import document, search, themes
from docindex.web.pages.state import PageState
from docindex.web.parameters import Anything, Parameters
from docindex.web.refusals import explain
from docindex.web.responses import Page, as_html, as_json
from docindex.web.threads import Threads

STATIC = "/static/"

_Endpoint = Callable[[Index, Any], Any]
"""Takes the index and `asked`, whose annotation gives the parameters. Returns a page, a response or a JSON value."""

_PAGES: dict[str, _Endpoint] = {
    "/": search.results,
    "/filter": search.add_filter,
    "/dates": search.set_dates,
    "/document": document.show,
    "/themes": themes.overview,
    "/theme": themes.show,
}
_API: dict[str, _Endpoint] = {f"/api/{endpoint.__name__}": endpoint for endpoint in api.ENDPOINTS}


class App:
    """Every path is fixed, so one lookup does what a framework's router and middleware would take longer over."""

    def __init__(self, index: Index, threads: Threads, has_token: bool) -> None:
        mimetypes.add_type("text/javascript", ".js")  # The registry of Windows may say text/plain.
        self._index, self._threads, self._has_token = index, threads, has_token
        self._openapi = cache(partial(reference.describe, has_token))
        self._files = StaticFiles(directory=Path(__file__).with_name("static"))
        endpoints: dict[str, _Endpoint] = {**_API, **_PAGES, "/openapi.json": self._describe, "/docs": self._reference}
        self._routes = {path: (endpoint, get_type_hints(endpoint)["asked"]) for path, endpoint in endpoints.items()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            if (route := self._routes.get(scope["path"])) and scope["method"] in ("GET", "HEAD"):
                response = await self._threads.run(partial(self._respond, *route, scope["query_string"]))
            elif scope["path"].startswith(STATIC):
                response = await self._files.get_response(scope["path"].removeprefix(STATIC), scope)
            else:
                raise HTTPException(405, headers={"Allow": "GET, HEAD"}) if route else HTTPException(404)
        except Exception as error:
            response = explain(scope, error, self._has_token)
        await response(scope, receive, send)

    def _respond(self, endpoint: _Endpoint, model: type[Parameters], query_string: bytes) -> Response:
        answer = endpoint(self._index, model.parse(query_string))
        if isinstance(answer, Page):
            return as_html(answer, self._has_token)
        return answer if isinstance(answer, Response) else as_json(answer)

    def _describe(self, index: Index, asked: Anything) -> reference.Schema:
        return self._openapi()

    def _reference(self, index: Index, asked: PageState) -> Page:
        return reference.show(self._openapi(), asked)
