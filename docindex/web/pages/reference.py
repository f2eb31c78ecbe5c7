"""The API's manual, from its OpenAPI description. Swagger UI would load scripts from another host."""

from typing import Any

from fastapi import Response

from docindex.web.responses import page

Schema = dict[str, Any]


def show(openapi: Schema) -> Response:
    return page("reference.html", openapi=openapi, type_of=_type_of)


def _type_of(schema: Schema) -> str:
    if "$ref" in schema:
        return str(schema["$ref"].rpartition("/")[2])
    if "anyOf" in schema:
        return " or ".join(map(_type_of, schema["anyOf"]))
    if "items" in schema:
        return f"array of {_type_of(schema['items'])}"
    return str(schema.get("type", "any"))
