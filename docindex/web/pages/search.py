"""The search page. Without words it lists the documents that pass the filters."""

import re
from typing import Any, Literal

from fastapi import Response
from fastapi.responses import RedirectResponse

from docindex.errors import InputError, NotFoundError
from docindex.index import Index, Reader
from docindex.results import Hit, Hits
from docindex.web.pages import facets
from docindex.web.pages.state import SearchState
from docindex.web.parameters import MAX_DEPTH
from docindex.web.rendering import clip
from docindex.web.responses import page

PAGE_SIZE = 10
_OPENING = 220
_LAST_WORD = re.compile(r"(?<!\S)\+?([^\W\d_]{2,40})$")


class _NewFilter(SearchState):
    field: str
    operator: Literal["=", "!=", "<", "<=", ">", ">="] = "="
    value: str = ""


def results(index: Index, asked: SearchState) -> Response:
    with index.snapshot() as reader:
        clusters, fields = asked.clusters(reader), reader.fields()
        shown: dict[str, Any] = {"state": asked, "q": asked.q, "applied": list(facets.applied(asked, clusters))}
        names = facets.worth_counting(facets.usable(fields), bool(clusters))
        try:
            searched = _completed(reader, asked.q)
            hits = _search(reader, asked, searched, names) if searched else _browse(reader, asked, names)
        except (InputError, NotFoundError) as error:
            response = page("search.html", **shown, problem=str(error))
            response.status_code = 400 if isinstance(error, InputError) else 404
            return response
        numbers = reader.cluster_of([(hit.source, hit.id) for hit in hits], asked.clustering) if clusters else []
    total = hits.total or 0
    return page(
        "search.html",
        **shown,
        problem=None,
        searched=searched,
        hits=hits,
        themes=[None if number is None else clusters[number] for number in numbers],
        facets=[facet for facet in facets.facets(asked, hits.facets, fields, clusters) if facet[1]],
        fields=facets.usable(fields),
        first=_offset(asked) + 1,
        pages=-(-(min(total, MAX_DEPTH) if searched else total) // PAGE_SIZE),
    )


def add_filter(index: Index, asked: _NewFilter) -> Response:
    """From the three parts of the filter form to the URL of the state that they lead to."""
    condition = facets.comparison(asked.field, asked.operator, asked.value.strip())
    return RedirectResponse(asked.url(where=list(dict.fromkeys([*asked.where, condition]))), 303)


def _completed(reader: Reader, text: str) -> str:
    """A last word that no document has is probably still being typed, if some document has a word that starts so."""
    last = _LAST_WORD.search(text[-50:])
    if last and text.count('"') % 2 == 0 and not reader.query(last[1].lower(), 1) and reader.query(f"{last[1]}*", 1):
        return f"{text.strip()}*"
    return text.strip()


def _search(reader: Reader, state: SearchState, text: str, names: list[str]) -> Hits:
    offset = _offset(state)
    if offset >= MAX_DEPTH:
        raise InputError(f"Only the best {MAX_DEPTH:,} matches can be paged through. Add a word or a filter.")
    filters = state.filters
    return reader.query(text, PAGE_SIZE, offset=offset, details=True, facets=names, count=True, suggest=True, **filters)


def _browse(reader: Reader, state: SearchState, names: list[str]) -> Hits:
    found = reader.list(PAGE_SIZE, offset=_offset(state), full=True, **state.filters)
    hits = Hits(Hit(one.id, one.source, 0, one.title, _opening(one.text or ""), one.link, one.fields) for one in found)
    counts = reader.count(facets=names, **state.filters)
    hits.total, hits.facets = counts.total, counts.facets
    return hits


def _offset(state: SearchState) -> int:
    return (state.page - 1) * PAGE_SIZE


def _opening(text: str) -> str:
    return clip(" ".join(text[: 20 * _OPENING].split()), _OPENING)
