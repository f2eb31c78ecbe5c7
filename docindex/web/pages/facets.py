"""Counts by value as links that set or lift a filter."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from docindex.clusters.results import Cluster
from docindex.fields import MAX_LENGTH
from docindex.results import Field, ValueCount
from docindex.web.pages.state import SearchState
from docindex.web.responses import as_text

MAX_FACETS = 6
MAX_CHOICES = 30
_FEW = 8


class Choice(NamedTuple):
    label: str
    url: str
    chosen: bool
    matches: int = 0
    cluster: int | None = None


def usable(fields: list[Field]) -> list[Field]:
    """The fields whose names can be written in a `where` comparison."""
    return [field for field in fields if not set(field.name) & set("<>=") and len(field.name) <= MAX_LENGTH // 4]


def worth_counting(fields: list[Field], clusters: dict[int, Cluster]) -> list[str]:
    """The facets to show: themes, sources, and the commonest fields whose values recur."""
    recurring = [field for field in fields if 1 < (field.values or 0) <= field.uses / 2]
    names = [field.name for field in sorted(recurring, key=lambda field: -field.uses)[:MAX_FACETS]]
    taken = {field.name for field in fields}  # A field hides the built-in facet of the same name.
    return [name for name in ["cluster"] * bool(clusters) + ["source"] if name not in taken] + names


def facets(
    state: SearchState, counts: Mapping[str, list[ValueCount]], fields: list[Field], clusters: dict[int, Cluster]
) -> Iterator[tuple[str, list[Choice]]]:
    """Each heading with its choices."""
    field_names = {field.name for field in fields}
    for name, values in counts.items():
        if not (shown := _shown(values, by_count=name == "cluster")):
            continue
        if name in field_names:
            yield name, [_of_field(state, name, each) for each in shown]
        elif name == "cluster":
            yield (
                "theme",
                [_of_cluster(state, clusters[int(each.value)], each.count) for each in shown if each.value != "other"],
            )
        elif len(shown) > 1 or state.source:
            yield name, [_of_source(state, str(each.value), each.count) for each in shown]


def themes_offered(counts: Mapping[str, list[ValueCount]], fields: list[Field]) -> list[int]:
    """The clusters that `facets` has choices for."""
    if any(field.name == "cluster" for field in fields):
        return []
    return [int(each.value) for each in _shown(counts.get("cluster", []), by_count=True) if each.value != "other"]


def applied(state: SearchState, clusters: dict[int, Cluster]) -> Iterator[Choice]:
    """The filters in force, each with the URL that lifts it."""
    if state.cluster is not None:
        known = clusters.get(state.cluster)
        yield Choice(f"theme: {known.label if known else state.cluster}", state.url(cluster=None), True)
    for source in state.source:
        yield Choice(f"source: {source}", state.url(source=_toggled(state.source, source)), True)
    for condition in state.where:
        yield Choice(condition, state.url(where=_toggled(state.where, condition)), True)
    if state.any:
        yield Choice(" or ".join(state.any), state.url(any=None), True)


def comparison(field: str, operator: str, value: str) -> str:
    """The comparison as `where` takes it, quoted where needed."""
    return f"{_quoted(field)}{operator}{_quoted(value)}"


def _shown(values: list[ValueCount], by_count: bool) -> list[ValueCount]:
    """The commonest values that are short enough for a label. A few numbers, such as ratings, are sorted by value."""
    shown = [each for each in values[:MAX_CHOICES] if 0 < len(as_text(each.value)) <= MAX_LENGTH]
    if by_count or len(shown) > _FEW or any(isinstance(each.value, str) for each in shown):
        return shown
    return sorted(shown, key=lambda each: each.value)


def _of_cluster(state: SearchState, cluster: Cluster, count: int) -> Choice:
    chosen = state.cluster == cluster.cluster
    return Choice(cluster.label, state.url(cluster=None if chosen else cluster.cluster), chosen, count, cluster.cluster)


def _of_source(state: SearchState, name: str, count: int) -> Choice:
    chosen = state.source == [name]
    return Choice(name, state.url(source=None if chosen else name), chosen, count)


def _of_field(state: SearchState, name: str, each: ValueCount) -> Choice:
    condition = comparison(name, "=", label := as_text(each.value))
    return Choice(label, state.url(where=_toggled(state.where, condition)), condition in state.where, each.count)


def _toggled(items: list[str], item: str) -> list[str]:
    return [other for other in items if other != item] if item in items else [*items, item]


def _quoted(text: str) -> str:
    return f'"{text}"' if text != text.strip() or text.startswith((*"\"'<>=",)) or text.endswith("!") else text
