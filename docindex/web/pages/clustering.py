"""The clustering and the theme that a page's URL names, either of which may have gone since the link was made."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from docindex.clusters.results import Cluster
from docindex.errors import NotFoundError
from docindex.index import Reader
from docindex.results import Hit, StoredDocument
from docindex.search.request import DEFAULT_CLUSTERING
from docindex.web.pages.state import PageState, SearchState
from docindex.web.responses import clip

Themes = dict[int | None, Cluster]
"""By number, without their terms. That of "Other" is None."""


def settle(reader: Reader, state: PageState) -> bool:
    """Let the state name a clustering that exists, if any does. Returns whether the URL's own is still there."""
    names, wanted = [run.name for run in reader.cluster_runs()], state.clustering
    if wanted in names:
        return True
    state.clustering = names[0] if names and DEFAULT_CLUSTERING not in names else DEFAULT_CLUSTERING
    if wanted != DEFAULT_CLUSTERING:
        instead = f' This page uses "{state.clustering}".' if names else ""
        state.notes.append(f'There is no clustering "{clip(wanted, 200)}" now.{instead}')
    return wanted == DEFAULT_CLUSTERING


def themes_in(reader: Reader, state: PageState) -> Themes:
    try:
        return {one.cluster: one for one in reader.cluster_list(name=state.clustering, terms=0).with_other()}
    except NotFoundError:
        return {}


def settle_theme(reader: Reader, state: PageState, name: str | None) -> str | None:
    """Settle the clustering, and return the lasting key of the theme that is so named in it, if it is still there."""
    is_there = settle(reader, state)
    if name is None:
        return None
    try:
        if is_there:
            return reader.cluster_show(name, 0, name=state.clustering, terms=0).key
    except NotFoundError:
        pass
    state.notes.append("The theme that this link led to has gone.")
    return None


def themes_of(
    reader: Reader, state: PageState, themes: Themes, documents: Sequence[Hit | StoredDocument]
) -> list[Cluster | None]:
    if not themes:
        return [None] * len(documents)
    numbers = reader.cluster_of([(each.source, each.id) for each in documents], state.clustering)
    holds_all = sum(theme.size for theme in themes.values()) == len(reader)  # Else None may mean outside it.
    return [themes.get(number) if number is not None or holds_all else None for number in numbers]


def relabelled(reader: Reader, state: SearchState, themes: Themes, shown: Iterable[int | None]) -> Themes:
    """The themes, with those that the page shows labelled in the words of the documents that pass its filters."""
    if not (numbers := {number for number in shown if number is not None}):
        return themes
    labels = reader.cluster_labels(numbers, name=state.clustering, **state.changed(cluster=None).filters)
    return themes | {number: replace(themes[number], label=labels[number]) for number in numbers}
