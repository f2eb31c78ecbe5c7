"""What a page's URL says. Every link and form of a page is made from its state, so that none loses a part of it."""

from collections.abc import Iterator, Mapping
from string import punctuation
from typing import Annotated, Any, ClassVar, Self
from urllib.parse import urlencode

from pydantic import ConfigDict, Field, PrivateAttr, ValidationError

from docindex.clusters.results import MapPoint
from docindex.errors import InputError
from docindex.results import Hit, StoredDocument
from docindex.search.request import DEFAULT_CLUSTERING, ClusterFilterOptions, FilterOptions, QueryRank
from docindex.search.where import parse_where
from docindex.web.parameters import Filtered, InClustering, Natural, read_query, repeatable
from docindex.web.responses import clip

Ordinal = Annotated[Natural, Field(ge=1)]
ThemeName = Annotated[str, Field(pattern=r"^\w+$")]

_DEFAULTS = {"clustering": DEFAULT_CLUSTERING, "page": 1}


class PageState(InClustering):
    """Links pick up parameters and punctuation in mail and chat, so a page goes by whatever it can use."""

    model_config = ConfigDict(extra="ignore")
    carried: ClassVar[tuple[str, ...]] = ("clustering",)
    """What a search from this page keeps."""

    q: str = ""
    _notes: list[str] = PrivateAttr(default_factory=list)

    @classmethod
    def parse(cls, query_string: bytes) -> Self:
        """The last of two values counts. A bad one is tried without its closing punctuation, and then left out."""
        given = {name: all if name in repeatable(cls) else all[-1] for name, all in read_query(query_string).items()}
        given |= {name: str(given[name]).rstrip(punctuation) for name in cls._unusable(given)}
        dropped = {name: given.pop(name) for name in cls._unusable(given)}
        state = cls.of(given)
        state.notes.extend(f"Ignored in the address: {name}={clip(str(value), 80)}" for name, value in dropped.items())
        return state

    @classmethod
    def _unusable(cls, given: Mapping[str, Any]) -> list[str]:
        try:
            cls.model_validate(given)
        except ValidationError as error:
            return list(dict.fromkeys(str(one["loc"][0]) for one in error.errors() if one["type"] != "missing"))
        return []

    @property
    def notes(self) -> list[str]:
        """What the page must say of the parts of its URL that it could not follow."""
        return self._notes

    def link(self, path: str, /, **parameters: object) -> str:
        """The URL of another page in this clustering."""
        pairs = list(_pairs(parameters | {"clustering": parameters.get("clustering", self.clustering)}))
        return f"{path}?{urlencode(pairs, safe='/')}" if pairs else path

    def document_link(self, document: Hit | StoredDocument | MapPoint, q: str = "", **place: int | None) -> str:
        """A document's page. It opens at the `passage`, `page` or offset `at` that is given."""
        url = self.link("/document", source=document.source, id=document.id, q=q, **place)
        return f"{url}#here" if any(place.values()) else url

    def inputs(self, **changes: object) -> list[tuple[str, object]]:
        """The hidden inputs of a form that leads to a search."""
        return list(_pairs({name: getattr(self, name) for name in self.carried} | changes))

    def url(self, **changes: object) -> str:
        """The URL of this search with some parameters changed. It leads to the first page unless `page` is one."""
        return self.link("/", **{name: getattr(self, name) for name in ("q", *self.carried)} | changes)


class SearchState(Filtered, PageState):
    model_config = PageState.model_config
    carried = "rank", "sort", "source", "cluster", "where", "any", "pick", "clustering"

    pick: list[str] = Field(default_factory=list)
    """The chosen values of facets, as comparisons. A document must pass one of those that are on the same field."""
    cluster: ThemeName | None = None
    rank: QueryRank | None = None
    sort: str | None = None
    page: Ordinal = 1

    @property
    def picks(self) -> dict[str, list[str]]:
        """The comparisons in `pick`, by their field's name in lower case. One that cannot be read stands alone."""
        picks: dict[str, list[str]] = {}
        for comparison in self.pick:
            picks.setdefault(_field_of(comparison), []).append(comparison)
        return picks

    @property
    def narrowing(self) -> ClusterFilterOptions:
        """A call takes one group of alternatives, so each further group bounds the one before."""
        groups = list(filter(None, [self.any, *self.picks.values()]))
        where = self.where + [group[0] for group in groups if len(group) == 1]
        first, *further = [group for group in groups if len(group) > 1] or [[]]
        bounds: FilterOptions | None = None
        for group in further:
            bounds = FilterOptions(any_of=group, within=bounds)
        return ClusterFilterOptions(where=where, any_of=first or None, source=self.source, within=bounds)

    def changed(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


def _field_of(comparison: str) -> str:
    try:
        return parse_where(comparison).field.casefold()
    except InputError:  # The search says what is wrong with it.
        return comparison


def _pairs(parameters: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    """Each name with each of its values, but for those that are empty or the default."""
    for name, values in parameters.items():
        for value in values if isinstance(values, list) else [values]:
            if value not in (None, "", _DEFAULTS.get(name)):
                yield name, value
