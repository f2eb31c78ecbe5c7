"""A clustering's themes with their map, and one theme with its typical documents."""

import unicodedata

from fastapi import Response

from docindex.clusters.results import Island
from docindex.index import Index, Reader
from docindex.web.pages import headings
from docindex.web.pages.state import Page, PageState
from docindex.web.parameters import Natural
from docindex.web.responses import clip, page

PAGE_SIZE = 24
_SMALLEST_TYPE, _LARGEST_TYPE = 0.014, 0.034
"""Font sizes, as shares of the map's width."""


class _Overview(PageState):
    page: Page = 1


class _Theme(PageState):
    cluster: Natural


def overview(index: Index, asked: _Overview) -> Response:
    with index.snapshot() as reader:
        clusters, name = asked.clusters(reader), asked.clustering
        shown = list(clusters.values())[(asked.page - 1) * PAGE_SIZE :][:PAGE_SIZE]
        return page(
            "themes.html",
            state=asked,
            runs=reader.cluster_runs(),
            total=sum(cluster.size for cluster in clusters.values()),
            clusters=clusters,
            themes=[(theme, _typical(reader, theme.key, name)) for theme in shown],
            map=reader.cluster_map(name=name) if clusters else None,
            heading_of=headings.heading_of,
            lettering=_lettering,
            pages=-(-len(clusters) // PAGE_SIZE),
        )


def show(index: Index, asked: _Theme) -> Response:
    with index.snapshot() as reader:
        asked.clusters(reader)
        theme = reader.cluster_show(asked.cluster, n=10, name=asked.clustering, terms=20, full=True)
        listed = headings.with_snippets(reader, " ".join(each.term for each in theme.terms[:10]), theme.documents)
    return page("theme.html", state=asked, theme=theme, listed=listed)


def _typical(reader: Reader, cluster: str, name: str) -> list[headings.Listed]:
    return list(map(headings.with_opening, reader.cluster_show(cluster, n=3, name=name, full=True).documents))


def _lettering(island: Island) -> tuple[float, list[str]]:
    """The font size and lines of a cluster's label on the map. It fits the space free of dots, if legible so."""
    terms = [clip(term, 24) for term in island.label.split(", ")][: 1 + min(int(island.clearing / 0.025), 2)]
    size = min(max(2.1 * island.clearing / max(*map(_ems, terms), 4.5), _SMALLEST_TYPE), _LARGEST_TYPE)
    return size, [clip(term, int(len(term) * 2.2 * island.radius / size / _ems(term))) for term in terms]


def _ems(text: str) -> float:
    """Roughly how wide the text is, in ems."""
    return 0.1 + sum(1 if unicodedata.east_asian_width(letter) == "W" else 0.55 for letter in text)
