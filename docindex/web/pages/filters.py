"""The filters in force on a search page, and what its forms offer to add or correct."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from docindex.errors import InputError, NotFoundError
from docindex.fields import MAX_LENGTH
from docindex.index import Reader
from docindex.results import Field
from docindex.search.where import Comparison, parse_where
from docindex.web.pages.clustering import Themes
from docindex.web.pages.state import SearchState

_MAX_RANGES = 2
_MAX_SORTED = 20
_ORDERS = {
    "date": {":desc": "newest first", "": "oldest first"},
    "number": {":desc": "highest first", "": "lowest first"},
    "text": {"": "A to Z", ":desc": "Z to A"},
}


class Link(NamedTuple):
    label: str
    url: str
    is_alternative: bool = False
    """Whether it may be passed in place of the filter before it."""


class DateRange(NamedTuple):
    field: str
    since: str
    until: str


def usable(fields: list[Field]) -> list[Field]:
    """The fields whose names can be written in a `where` comparison."""
    return [field for field in fields if not set(field.name) & set("<>=") and len(field.name) <= MAX_LENGTH // 4]


def applied(state: SearchState, themes: Themes) -> Iterator[Link]:
    """The filters in force, each with the URL that lifts it."""
    if state.cluster is not None:
        label = next((theme.label for theme in themes.values() if theme.key == state.cluster), state.cluster)
        yield Link(f"theme: {label}", state.url(cluster=None))
    for source in state.source:
        yield Link(f"source: {source}", state.url(source=toggled(state.source, source)))
    for group in state.picks.values():
        yield from (Link(one, state.url(pick=toggled(state.pick, one)), one != group[0]) for one in group)
    yield from (Link(condition, state.url(where=toggled(state.where, condition))) for condition in state.where)
    if state.any:
        yield Link(" or ".join(state.any), state.url(any=None))


def in_other_case(reader: Reader, state: SearchState) -> Iterator[Link]:
    """Each comparison as it would match if its letter case were changed, with the URL of the search that has it so."""
    for key in "where", "pick", "any":
        conditions = getattr(state, key)
        for condition in conditions:
            others = state.changed(**{key: toggled(conditions, condition) if key == "where" else []})
            for value in reader.in_other_case(condition, **others.filters)[:3]:
                better = comparison(parse_where(condition).field, "=", value)
                yield Link(better, state.url(**{key: [better if one == condition else one for one in conditions]}))


def fields_to_correct(reader: Reader, state: SearchState) -> list[Field]:
    """The fields of the documents that pass without the last comparison, or if there are none, of all."""
    with suppress(InputError, NotFoundError):
        if fields := reader.fields(**state.changed(where=state.where[:-1]).filters):
            return usable(fields)
    return usable(reader.fields())


def last_comparison(state: SearchState) -> Comparison | None:
    """The one that was entered last, if it can be read."""
    with suppress(InputError, IndexError):
        return parse_where(state.where[-1])
    return None


def date_ranges(state: SearchState, fields: list[Field]) -> list[DateRange]:
    """The commonest fields of dates, each with the bounds that are set on it."""
    dates = sorted((field for field in fields if field.kind == "date"), key=lambda field: -field.uses)
    return [DateRange(one.name, _bound(state, one.name, ">="), _bound(state, one.name, "<=")) for one in dates][
        :_MAX_RANGES
    ]


def with_range(state: SearchState, wanted: DateRange) -> list[str]:
    """The state's comparisons, with these bounds on the field in place of those that it had."""
    bounds = {">=": wanted.since, "<=": wanted.until}
    old = tuple(comparison(wanted.field, operator, "") for operator in bounds)
    new = [comparison(wanted.field, operator, day) for operator, day in bounds.items() if day]
    return [condition for condition in state.where if not condition.startswith(old)] + new


def orders(state: SearchState, fields: list[Field]) -> dict[str, str]:
    """Each value of `sort` that is offered, with its label. Dates come first, then numbers."""
    ranked = sorted(fields, key=lambda field: (list(_ORDERS).index(field.kind), -field.uses))[:_MAX_SORTED]
    offered = {one.name + end: f"{one.name}: {words}" for one in ranked for end, words in _ORDERS[one.kind].items()}
    return offered | ({state.sort: state.sort} if state.sort and state.sort not in offered else {})


def comparison(field: str, operator: str, value: str) -> str:
    """The comparison as `where` takes it, quoted where needed."""
    return f"{_quoted(field)}{operator}{_quoted(value)}"


def toggled(items: list[str], item: str) -> list[str]:
    return [other for other in items if other != item] if item in items else [*items, item]


def _bound(state: SearchState, field: str, operator: str) -> str:
    start = comparison(field, operator, "")
    return next((condition.removeprefix(start) for condition in state.where if condition.startswith(start)), "")


def _quoted(text: str) -> str:
    return f'"{text}"' if text != text.strip() or text.startswith((*"\"'<>=",)) or text.endswith("!") else text
