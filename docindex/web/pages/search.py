"""The search page. Without words it lists the documents that pass the filters."""

from functools import partial
from typing import Literal, NamedTuple

from fastapi import Response
from fastapi.responses import RedirectResponse

from docindex.errors import InputError, NotFoundError
from docindex.index import Index, Reader
from docindex.results import Field, Hits
from docindex.search.syntax import MAX_QUERY_LENGTH
from docindex.web.pages import clustering, filters
from docindex.web.pages.facets import Counts, Facets
from docindex.web.pages.headings import Listed, with_openings, with_snippets
from docindex.web.pages.state import SearchState
from docindex.web.parameters import MAX_DEPTH
from docindex.web.responses import Page
from docindex.web.wording import for_people, status_of

PAGE_SIZE = 10


class _NewFilter(SearchState):
    field: str
    operator: Literal["=", "!=", "<", "<=", ">", ">="] = "="
    value: str = ""


class _NewDates(SearchState):
    field: str
    since: str = ""
    until: str = ""


class _Found(NamedTuple):
    listed: list[Listed]
    total: int
    facets: Counts
    pages: int
    hits: Hits = Hits()
    """With what else the search has to say."""
    marked: str = ""
    """The query with its completion and corrections, whose words a document's page marks."""
    reached: int = 0
    """How many hits there are at least. Those by meaning alone are not in `total`."""


def results(index: Index, asked: SearchState) -> Page:
    with index.snapshot() as reader:
        asked.cluster = clustering.settle_theme(reader, asked, asked.cluster)
        themes, problem, status = clustering.themes_in(reader, asked), None, 200
        try:
            shown = _results(reader, asked, themes)
        except (InputError, NotFoundError) as error:
            problem, status = for_people(error), status_of(error)
            shown = _forms(reader, asked, None) | {"applied": list(filters.applied(asked, {})), "facets": {}}
    return Page("search.html", shown | {"state": asked, "problem": problem}, status)


def add_filter(index: Index, asked: _NewFilter) -> Response:
    """Redirect the form of field, operator and value to the search with that filter added."""
    condition = filters.comparison(asked.field, asked.operator, asked.value.strip())
    return RedirectResponse(asked.url(where=list(dict.fromkeys([*asked.where, condition]))), 303)


def set_dates(index: Index, asked: _NewDates) -> Response:
    """Redirect the form of a range of dates to the search with that range."""
    where = filters.with_range(asked, filters.DateRange(asked.field, asked.since, asked.until))
    return RedirectResponse(asked.url(where=where), 303)


def _results(reader: Reader, state: SearchState, themes: clustering.Themes) -> dict[str, object]:
    passing, of_sources = (
        filters.usable(reader.fields(**state.filters)),
        filters.usable(reader.fields(source=state.source)),
    )
    facets = Facets(state, passing, of_sources, bool(themes))
    text = reader.complete(state.q, **state.filters).strip()
    found = _search(reader, state, text, facets.unchosen) if text else _browse(reader, state, facets.unchosen)
    facets.count(found.facets, partial(_count, reader, text))
    own = clustering.themes_of(reader, state, themes, [each.document for each in found.listed])
    chosen = [theme for theme in themes.values() if theme.key == state.cluster]
    shown = [theme.cluster for theme in [*own, *chosen] if theme] + facets.themes_offered
    themes = clustering.relabelled(reader, state, themes, shown)
    is_stuck = not found.total and not reader.count(**state.filters).total
    return _forms(reader, state, None if is_stuck else passing) | {
        "found": found,
        "searched": text,
        "applied": list(filters.applied(state, themes)),
        "themes": [theme and themes[theme.cluster] for theme in own],
        "facets": facets.shown(themes),
        "in_other_case": list(filters.in_other_case(reader, state)) if is_stuck else [],
    }


def _forms(reader: Reader, state: SearchState, passing: list[Field] | None) -> dict[str, object]:
    """What the forms offer, given the passing documents' fields. If none passes, they offer to correct the filters."""
    fields, is_stuck = filters.fields_to_correct(reader, state) if passing is None else passing, passing is None
    return {
        "fields": fields,
        "orders": filters.orders(state, fields),
        "rankings": reader.rankings(),
        "ranges": filters.date_ranges(state, fields),
        "is_stuck": is_stuck,
        "correcting": filters.last_comparison(state) if is_stuck else None,
    }


def _search(reader: Reader, state: SearchState, text: str, names: list[str]) -> _Found:
    if (offset := _offset(state)) >= MAX_DEPTH:
        raise InputError(f"Only the best {MAX_DEPTH:,} matches can be paged through. Add a word or a filter.")
    hits = reader.query(
        text,
        PAGE_SIZE + 1,
        offset=offset,
        rank=state.rank,
        sort=state.sort,
        full=True,
        facets=names,
        count=True,
        suggest=True,
        fuzzy=True,
        **state.filters,
    )
    marked, total = " ".join([text, *hits.corrections.values()])[:MAX_QUERY_LENGTH], hits.total or 0
    reached = offset + len(hits) if hits else 0
    pages = _pages(min(max(total, reached), MAX_DEPTH))
    return _Found(with_snippets(reader, marked, hits[:PAGE_SIZE]), total, hits.facets, pages, hits, marked, reached)


def _browse(reader: Reader, state: SearchState, names: list[str]) -> _Found:
    offset, name = _offset(state), state.clustering
    if state.cluster is None or state.sort:
        documents = reader.list(PAGE_SIZE, offset=offset, sort=state.sort, full=True, **state.filters)
    else:
        documents = reader.cluster_documents(state.cluster, PAGE_SIZE, offset=offset, name=name, **state.narrowing)
    counts = reader.count(facets=names, **state.filters)
    return _Found(with_openings(reader, documents), counts.total, counts.facets, _pages(counts.total))


def _count(reader: Reader, text: str, state: SearchState, name: str) -> Counts:
    """Counts go by the words' matches under every ranking, so they need no model."""
    if not text:
        return reader.count(facets=name, **state.filters).facets
    return reader.query(text, 0, rank="cosine", facets=name, fuzzy=True, **state.filters).facets


def _offset(state: SearchState) -> int:
    return (state.page - 1) * PAGE_SIZE


def _pages(count: int) -> int:
    return -(-count // PAGE_SIZE)
