"""Counts by value as links that set or lift a filter."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from docindex.clusters.results import Cluster
from docindex.fields import MAX_LENGTH
from docindex.results import Field, ValueCount
from docindex.web.pages.clustering import Themes
from docindex.web.pages.filters import comparison, toggled
from docindex.web.pages.state import SearchState
from docindex.web.responses import as_text

MAX_FACETS = 6
MAX_CHOICES = 30
_MAX_COUNTED = 16
_FEW = 8

Counts = Mapping[str, list[ValueCount]]


class Choice(NamedTuple):
    label: str
    url: str
    chosen: bool
    matches: int
    theme: Cluster | None = None


class Facets:
    """The facets of one search: themes, sources, and the fields whose values recur.

    A facet that has a choice is counted without it, so that its other values can be chosen too.
    """

    def __init__(self, state: SearchState, passing: list[Field], of_sources: list[Field], has_themes: bool) -> None:
        """The fields are those of the documents that pass the filters, and of all in the chosen sources."""
        self._state = state
        recurring = {field.name for field in [*passing, *of_sources] if _recurs(field)}
        ordered = [field.name for field in sorted(passing, key=lambda field: -field.uses) if field.name in recurring]
        self._fields = list(dict.fromkeys([*ordered[:_MAX_COUNTED], *state.picks]))
        taken = {field.name for field in of_sources}  # A field hides the built-in facet of the same name.
        self._built_in = [name for name in ["cluster"] * has_themes + ["source"] if name not in taken]
        self._lifted = {name: self._without(name) for name in [*self._built_in, *self._fields]}
        self._counts: dict[str, list[ValueCount]] = {}

    @property
    def unchosen(self) -> list[str]:
        """The facets that the search itself can count."""
        return [name for name, lifted in self._lifted.items() if lifted is None]

    def count(self, of_unchosen: Counts, count: Callable[[SearchState, str], Counts]) -> None:
        for name, lifted in self._lifted.items():
            self._counts[name] = (count(lifted, name) if lifted else of_unchosen).get(name, [])

    @property
    def themes_offered(self) -> list[int | None]:
        return [number for number, _ in self._theme_counts()]

    def shown(self, themes: Themes) -> dict[str, list[Choice]]:
        """Each heading with its choices."""
        state, sources = self._state, self._built_in_counts("source")
        built_in = {
            "theme": [_of_theme(state, themes[number], count) for number, count in self._theme_counts()],
            "source": [_of_source(state, each) for each in sources if len(sources) > 1 or state.source],
        }
        fields = {name: [_of_field(state, name, each) for each in _shown(self._counts[name])] for name in self._fields}
        best = sorted(fields, key=lambda name: _worth(fields[name]), reverse=True)[: max(MAX_FACETS, len(state.picks))]
        shown = built_in | {f"{name} " if built_in.get(name) else name: fields[name] for name in fields if name in best}
        return {heading: choices for heading, choices in shown.items() if choices}

    def _built_in_counts(self, name: str) -> list[ValueCount]:
        return self._counts[name][:MAX_CHOICES] if name in self._built_in else []

    def _theme_counts(self) -> list[tuple[int | None, int]]:
        counts = self._built_in_counts("cluster")
        return [(each.value if isinstance(each.value, int) else None, each.count) for each in counts]

    def _without(self, name: str) -> SearchState | None:
        """The state without its choices in this facet, or None if it has none."""
        state = self._state
        if name in self._built_in:
            return state.changed(**{name: [] if name == "source" else None}) if getattr(state, name) else None
        picked = state.picks.get(name)
        return state.changed(pick=[one for one in state.pick if one not in picked]) if picked else None


def _recurs(field: Field) -> bool:
    return field.kind != "date" and 1 < (field.values or 0) <= field.uses / 2


def _worth(choices: list[Choice]) -> tuple[bool, bool, int]:
    """A facet is worth most if it has a choice, then if it divides the matches, then by how many of them it counts."""
    return any(choice.chosen for choice in choices), len(choices) > 1, sum(choice.matches for choice in choices)


def _shown(values: list[ValueCount]) -> list[ValueCount]:
    """The commonest values that are short enough for a label. A few numbers, such as ratings, are sorted by value."""
    shown = [each for each in values[:MAX_CHOICES] if 0 < len(as_text(each.value)) <= MAX_LENGTH]
    if len(shown) > _FEW or any(isinstance(each.value, str) for each in shown):
        return shown
    return sorted(shown, key=lambda each: each.value)


def _of_theme(state: SearchState, theme: Cluster, count: int) -> Choice:
    chosen = state.cluster == theme.key
    return Choice(theme.label, state.url(cluster=None if chosen else theme.key), chosen, count, theme)


def _of_source(state: SearchState, each: ValueCount) -> Choice:
    name = str(each.value)
    return Choice(name, state.url(source=toggled(state.source, name)), name in state.source, each.count)


def _of_field(state: SearchState, name: str, each: ValueCount) -> Choice:
    condition = comparison(name, "=", label := as_text(each.value))
    key, conditions = ("where", state.where) if condition in state.where else ("pick", state.pick)
    return Choice(label, state.url(**{key: toggled(conditions, condition)}), condition in conditions, each.count)
