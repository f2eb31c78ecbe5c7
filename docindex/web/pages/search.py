"""The search page. Without words it lists the documents that pass the filters."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Literal, NamedTuple

from fastapi import Response
from fastapi.responses import RedirectResponse

from docindex.errors import InputError, NotFoundError
from docindex.index import Index, Reader
from docindex.results import ValueCount
from docindex.search.request import SearchRequest
from docindex.search.syntax import MAX_QUERY_LENGTH
from docindex.web.pages import facets
from docindex.web.pages.headings import Listed, with_opening, with_snippets
from docindex.web.pages.state import SearchState
from docindex.web.parameters import MAX_DEPTH
from docindex.web.responses import page, status_of

PAGE_SIZE = 10
_LAST_WORD = re.compile(r"(?<!\S)\+?([^\W\d_]{2,40})$")


class _NewFilter(SearchState):
    field: str
    operator: Literal["=", "!=", "<", "<=", ">", ">="] = "="
    value: str = ""


class _Found(NamedTuple):
    listed: list[Listed]
    total: int
    facets: Mapping[str, list[ValueCount]]
    searched: str = ""
    suggestion: str | None = None
    reached: int = 0
    """How many hits there are at least. Those by meaning alone are not in `total`."""
    note: str | None = None
    corrections: tuple[str, ...] = ()
    excluded: int = 0


def results(index: Index, asked: SearchState) -> Response:
    with index.snapshot() as reader:
        clusters, fields = asked.clusters(reader), facets.usable(reader.fields())
        show = partial(page, "search.html", state=asked, q=asked.q)
        try:
            found = (_search if asked.q.strip() else _browse)(reader, asked, facets.worth_counting(fields, clusters))
        except (InputError, NotFoundError) as error:
            return show(status_of(error), problem=str(error), applied=list(facets.applied(asked, {})))
        themes = asked.themes_of(reader, [each.document for each in found.listed])
        shown = [theme.cluster for theme in themes if theme] + facets.themes_offered(found.facets, fields)
        clusters = asked.labelled(reader, clusters, shown)
    return show(
        problem=None,
        found=found,
        applied=list(facets.applied(asked, clusters)),
        themes=[theme and clusters[theme.cluster or 0] for theme in themes],
        facets=list(facets.facets(asked, found.facets, fields, clusters)),
        fields=fields,
        pages=-(-(min(max(found.total, found.reached), MAX_DEPTH) if found.searched else found.total) // PAGE_SIZE),
    )


def add_filter(index: Index, asked: _NewFilter) -> Response:
    """Redirect the form of field, operator and value to the search with that filter added."""
    condition = facets.comparison(asked.field, asked.operator, asked.value.strip())
    return RedirectResponse(asked.url(where=list(dict.fromkeys([*asked.where, condition]))), 303)


def _completed(reader: Reader, state: SearchState) -> str:
    """The query, with `*` after a last word that the filtered documents have only as the start of longer ones."""
    text, last = state.q.strip(), _LAST_WORD.search(state.q[-50:])
    if not last or text.count('"') % 2 or reader.query(last[1].lower(), 1, rank="cosine", **state.filters):
        return text
    return f"{text}*" if reader.query(f"{last[1]}*", 1, rank="cosine", **state.filters) else text


def _search(reader: Reader, state: SearchState, names: list[str]) -> _Found:
    if (offset := _offset(state)) >= MAX_DEPTH:
        raise InputError(f"Only the best {MAX_DEPTH:,} matches can be paged through. Add a word or a filter.")
    text = _completed(reader, state)
    request = SearchRequest(
        n=PAGE_SIZE + 1,
        offset=offset,
        rank=state.rank,
        full=True,
        facets=names,
        count=True,
        suggest=True,
        fuzzy=True,
        **state.filters,
    )
    hits = reader.search(text, request)
    corrections, reached = tuple(hits.corrections.values()), offset + len(hits) if hits else 0
    listed = with_snippets(reader, " ".join([text, *corrections])[:MAX_QUERY_LENGTH], hits[:PAGE_SIZE])
    return _Found(
        listed, hits.total or 0, hits.facets, text, hits.suggestion, reached, hits.note, corrections, hits.excluded
    )


def _browse(reader: Reader, state: SearchState, names: list[str]) -> _Found:
    documents = reader.list(PAGE_SIZE, offset=_offset(state), full=True, **state.filters)
    counts = reader.count(facets=names, **state.filters)
    return _Found(list(map(with_opening, documents)), counts.total, counts.facets)


def _offset(state: SearchState) -> int:
    return (state.page - 1) * PAGE_SIZE
