"""Query strings as validated values. The bounds here are what limits the work of one request."""

from functools import cache
from typing import Annotated, Any, Self, get_origin
from urllib.parse import parse_qsl

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from docindex.errors import InputError
from docindex.search.request import DEFAULT_CLUSTERING, FilterOptions

MAX_RESULTS = 1_000
MAX_DEPTH = 10_000
"""How far into a ranking one may page."""
MAX_PARAMETERS = 100

Count = Annotated[int, Field(ge=0, le=MAX_RESULTS)]
Natural = Annotated[int, Field(ge=0, lt=2**31)]


class Parameters(BaseModel):
    """An unknown parameter is refused, since a misspelt filter would otherwise give a wrong answer."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    @classmethod
    def parse(cls, query_string: bytes) -> Self:
        """An empty parameter counts as not given, since a form sends its empty inputs too.

        FastAPI's own reading of a query model keeps only the last of two values, and adds a tenth to a search's time.
        """
        if query_string.count(b"&") >= MAX_PARAMETERS:
            raise InputError(f"There are more than {MAX_PARAMETERS} parameters. Use fewer.")
        given: dict[str, Any] = {}
        for name, value in parse_qsl(query_string.decode(errors="replace")):
            if name in _repeatable(cls):
                given.setdefault(name, []).append(value)
            elif given.setdefault(name, value) != value:
                raise InputError(f"{name} has two values. Give it once.")
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            problem = error.errors()[0]
            if problem["type"] == "extra_forbidden":
                problem["msg"] = f"There is no such parameter. There are: {', '.join(cls.model_fields) or 'none'}"
            raise InputError(f"{problem['loc'][0]}: {problem['msg']}.") from None


class InClustering(Parameters):
    clustering: str = DEFAULT_CLUSTERING
    """The name of a stored clustering."""


class Filtered(InClustering):
    where: list[str] = Field(default_factory=list)
    """Keep documents whose field compares so: field=value, or with !=, <, <=, > or >=. Repeats."""
    any: list[str] = Field(default_factory=list)
    """Keep documents that pass at least one of these comparisons. Repeats."""
    source: list[str] = Field(default_factory=list)
    """Keep this source. Repeats."""
    cluster: Natural | None = None
    """Keep this cluster."""

    @property
    def filters(self) -> FilterOptions:
        return FilterOptions(
            where=self.where,
            any_of=self.any or None,
            source=self.source,
            cluster=self.cluster,
            clustering=self.clustering,
        )


@cache
def _repeatable(model: type[Parameters]) -> set[str]:
    return {name for name, field in model.model_fields.items() if get_origin(field.annotation) is list}
