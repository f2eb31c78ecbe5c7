"""The API's OpenAPI description, and the page that shows it. Swagger UI would load scripts from another host."""

from typing import Annotated, Any, get_type_hints

from fastapi import Query
from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute

from docindex import __version__
from docindex.web import api
from docindex.web.answers import Refusal
from docindex.web.meanings import meaning_of
from docindex.web.pages.state import PageState
from docindex.web.responses import Page

Schema = dict[str, Any]

_REFUSALS: dict[int | str, Schema] = {
    "4XX": {"model": Refusal, "description": "400: a bad parameter. 401: no valid token. 404: an unknown name."},
    503: {"model": Refusal, "description": "The database cannot be read just now."},
}


def describe(needs_token: bool) -> Schema:
    openapi = get_openapi(title="docindex", version=__version__, routes=list(map(_route, api.ENDPOINTS)))
    for name, schema in openapi["components"]["schemas"].items():
        for key, member in schema["properties"].items():
            member["description"] = meaning_of(name, key)
    if needs_token:
        openapi["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        openapi["security"] = [{"token": []}]
    return openapi


def show(openapi: Schema, state: PageState) -> Page:
    return Page("reference.html", {"state": state, "openapi": openapi, "type_of": _type_of, "options_of": _options_of})


def _route(endpoint: Any) -> APIRoute:
    """FastAPI describes a route from a signature: here the endpoint's query model and result, without the index."""

    def signature(asked: object) -> None: ...

    hints, name = get_type_hints(endpoint), endpoint.__name__
    model = hints["asked"]
    signature.__annotations__ = {"asked": Annotated[model, Query()], "return": hints["return"]}
    extra: Schema = {"parameters": [], "security": []} if endpoint is api.health else {"parameters": []}
    about: Schema = {"name": name, "operation_id": name, "description": endpoint.__doc__, "openapi_extra": extra}
    return APIRoute(f"/api/{name}", signature, responses=_REFUSALS, **about)


def _options_of(schema: Schema) -> list[str]:
    """The values that a parameter may have, if they are few."""
    if schema.get("type") == "boolean":
        return ["false", "true"]
    return [option for one in schema.get("anyOf", [schema]) for option in one.get("enum", ())]


def _type_of(schema: Schema) -> str:
    if "$ref" in schema:
        return str(schema["$ref"].rpartition("/")[2])
    if "anyOf" in schema:
        return " or ".join(map(_type_of, schema["anyOf"]))
    if "items" in schema:
        return f"array of {_type_of(schema['items'])}"
    return str(schema.get("type", "any"))
