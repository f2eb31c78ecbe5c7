"""What a search is asked for beside its words. Every front end builds this one value."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, Self, TypedDict, get_args

from msgspec import Struct

from docindex.errors import InputError

DEFAULT_CLUSTERING = "default"

Rank = Literal["cosine", "tfidf", "counts", "bm25"]
"""The rankings by words."""
SimilarRank = Literal[Rank, "meaning"]
QueryRank = Literal[SimilarRank, "hybrid"]
Names = str | Sequence[str] | None
ClusterName = int | str
"""A cluster's number or its key, or "other" for the documents that are in none."""


class ClusterFilterOptions(TypedDict, total=False):
    """The filters of a call that names its cluster by an argument of its own."""

    where: Names
    any_of: Names
    source: Names
    within: "FilterOptions | None"


class FilterOptions(ClusterFilterOptions, total=False):
    cluster: ClusterName | None
    clustering: str


class Filters(NamedTuple):
    """A document passes if it meets all of `where` and one of `any_of`, and is in one source and the cluster."""

    where: tuple[str, ...] = ()
    source: tuple[str, ...] = ()
    cluster: ClusterName | None = None
    clustering: str = DEFAULT_CLUSTERING
    any_of: tuple[str, ...] | None = None
    """If it is empty, no document passes: a user who is in no group must not see everything."""
    within: "Filters | None" = None
    """The call's bounds. For the call, the documents that fail them do not exist, nor their fields and sources."""

    @classmethod
    def of(
        cls,
        where: Names = None,
        source: Names = None,
        cluster: ClusterName | None = None,
        clustering: str = DEFAULT_CLUSTERING,
        any_of: Names = None,
        within: FilterOptions | None = None,
        **unknown: object,
    ) -> Self:
        """From `FilterOptions`."""
        if unknown:
            raise TypeError(f"There is no option {min(unknown)!r}. To filter on a field, give where='field=value'.")
        if isinstance(where, dict) or isinstance(any_of, dict):
            raise InputError("where and any_of take comparisons, such as ['place=hotel', 'rating>=4'], not a dict.")
        if isinstance(cluster, list | set):
            raise InputError("cluster takes the number or key of one cluster.")
        if not isinstance(within, Mapping | None):
            raise InputError("within takes a dict of filters, such as {'where': 'owner=ann'}.")
        alternatives, bounds = None if any_of is None else as_tuple(any_of), cls.of(**within) if within else None
        bounds = None if bounds is None or bounds.pass_all else bounds
        return cls(as_tuple(where), as_tuple(source), cluster, clustering, alternatives, bounds)

    @property
    def pass_all(self) -> bool:
        return not (self.where or self.source or self.within) and self.cluster is None and self.any_of is None


class SearchRequest(Struct, kw_only=True):
    """How to search, and what to return. `Index.query` takes the same as keywords."""

    n: int = 10
    offset: int = 0
    """How many of the best hits to skip."""
    rank: QueryRank | None = None
    """By default `hybrid` if the index has vectors and their model is at hand, and otherwise `cosine`."""
    match_all: bool = False
    """Require every word."""
    plain: bool = False
    """Take the text as words, with no operators."""
    fuzzy: bool = False
    """Also search the corrections of misspelt words."""
    passages: bool = False
    """Give passages as hits, with their details, so that a document may come more than once."""
    only_phrases: bool = False
    """Of a document that has a quoted phrase, give only the passages that have one."""
    document: str | tuple[str, str] | None = None
    """Search only the document with this name."""
    details: bool = False
    """Add each hit's title, snippet, link, fields and passage."""
    full: bool = False
    """Add those, and its text."""
    explain: bool = False
    """Split each score by word."""
    expand: bool = False
    """Add words from the best hits, and ask again."""
    count: bool = False
    facets: Names = None
    """Count all matches by their values of these fields."""
    suggest: bool = False
    """Offer a better spelling, and count the matches that exclusions removed."""
    sort: str | None = None
    """Order the matches by this field, or by `field:desc`, and only then by score."""
    where: Names = None
    any_of: Names = None
    source: Names = None
    cluster: ClusterName | None = None
    clustering: str = DEFAULT_CLUSTERING
    within: FilterOptions | None = None

    def __post_init__(self) -> None:
        self.n, self.offset = check_count("n", self.n), check_count("offset", self.offset)
        if self.rank is not None:
            check_rank(self.rank)

    @classmethod
    def of(cls, n: int, options: Mapping[str, Any]) -> Self:
        """From a method's `SearchOptions`."""
        try:
            return cls(n=n, **options)
        except TypeError:
            Filters.of(**{name: options[name] for name in options.keys() - set(cls.__struct_fields__)})  # Says why.
            raise

    @property
    def filters(self) -> Filters | None:
        """None if every document passes."""
        if (
            self.where is None
            and self.source is None
            and self.cluster is None
            and self.any_of is None
            and not self.within
        ):
            return None
        filters = Filters.of(self.where, self.source, self.cluster, self.clustering, self.any_of, self.within)
        return None if filters.pass_all else filters


class SearchOptions(FilterOptions, total=False):
    """The fields of `SearchRequest`, for type checkers to check keywords against."""

    offset: int
    rank: QueryRank | None
    match_all: bool
    plain: bool
    fuzzy: bool
    passages: bool
    only_phrases: bool
    document: str | tuple[str, str] | None
    details: bool
    full: bool
    explain: bool
    expand: bool
    count: bool
    facets: Names
    suggest: bool
    sort: str | None


_RANKS = get_args(QueryRank)


def check_rank(rank: str) -> str:
    if rank not in _RANKS:
        raise InputError(f'There is no ranking "{rank}". Choose from {", ".join(_RANKS)}.')
    return rank


def check_count(name: str, value: int) -> int:
    try:
        if (count := operator.index(value)) >= 0:
            return count
    except TypeError:
        pass
    raise InputError(f"{name} must be a whole number of 0 or more, not {value!r}.")


def as_tuple(names: Names) -> tuple[str, ...]:
    return () if names is None else (names,) if isinstance(names, str) else tuple(names)


def check_jobs(jobs: int | None) -> int | None:
    if jobs is not None and not check_count("jobs", jobs):
        raise InputError("jobs must be 1 or more.")
    return jobs
