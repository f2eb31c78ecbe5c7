"""Query strings as validated values. The bounds here are what limits the work of one request."""

from functools import cache
from typing import Annotated, Any, Self, get_origin
from urllib.parse import parse_qs

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from docindex.errors import InputError
from docindex.search.request import DEFAULT_CLUSTERING, ClusterFilterOptions, FilterOptions

MAX_RESULTS = 1_000
MAX_DEPTH = 10_000
"""How far into a ranking one may page."""
MAX_PARAMETERS = 100
_STRAY = "_", "utm_"
"""How the names start that clients add to get past caches, and mailers to track links."""

Count = Annotated[int, Field(ge=0, le=MAX_RESULTS)]
Natural = Annotated[int, Field(ge=0, lt=2**31)]


class Parameters(BaseModel):
    """An unknown parameter is refused, since a misspelt filter would otherwise give a wrong answer."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    @classmethod
    def parse(cls, query_string: bytes) -> Self:
        """FastAPI's own reading of a model keeps only the last of two values, and adds a tenth to a search's time."""
        given: dict[str, Any] = {}
        for name, values in read_query(query_string).items():
            if name in repeatable(cls):
                given[name] = values
            elif not name.startswith(_STRAY):
                if len(set(values)) > 1:
                    raise InputError(f"{name} has two values. Give it once.")
                given[name] = values[0]
        return cls.of(given)

    @classmethod
    def of(cls, given: dict[str, Any]) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            problem = error.errors()[0]
            if problem["type"] == "extra_forbidden":
                problem["msg"] = f"There is no such parameter. There are: {', '.join(cls.model_fields) or 'none'}"
            raise InputError(f"{problem['loc'][0]}: {problem['msg']}.") from None


class Anything(Parameters):
    """For an address that monitors and tools ask for, with whatever parameters they add."""

    @classmethod
    def parse(cls, query_string: bytes) -> Self:
        return cls()


class InClustering(Parameters):
    clustering: str = DEFAULT_CLUSTERING
    """The name of a stored clustering."""


class Narrowed(InClustering):
    where: list[str] = Field(default_factory=list)
    """Keep documents whose field compares so: field=value, or with !=, <, <=, > or >=. Repeats."""
    any: list[str] = Field(default_factory=list)
    """Keep documents that pass at least one of these comparisons. Repeats."""
    source: list[str] = Field(default_factory=list)
    """Keep this source. Repeats."""

    @property
    def narrowing(self) -> ClusterFilterOptions:
        return ClusterFilterOptions(where=self.where, any_of=self.any or None, source=self.source)


class Filtered(Narrowed):
    cluster: str | None = None
    """Keep this cluster: its number, its lasting key, or other."""

    @property
    def filters(self) -> FilterOptions:
        return FilterOptions(**self.narrowing, cluster=self.cluster, clustering=self.clustering)


def read_query(query_string: bytes) -> dict[str, list[str]]:
    """An empty parameter counts as not given, since a form sends its empty inputs too."""
    if query_string.count(b"&") >= MAX_PARAMETERS:
        raise InputError(f"There are more than {MAX_PARAMETERS} parameters. Use fewer.")
    return parse_qs(query_string.decode(errors="replace"))


@cache
def repeatable(model: type[Parameters]) -> set[str]:
    return {name for name, field in model.model_fields.items() if get_origin(field.annotation) is list}
