"""A clustering's themes with their map, and one theme with its typical documents."""

from fastapi import Response

from docindex.index import Index
from docindex.web.pages.state import Page, PageState
from docindex.web.parameters import Natural
from docindex.web.responses import page

PAGE_SIZE = 24


class _Overview(PageState):
    page: Page = 1


class _Theme(PageState):
    cluster: Natural


def overview(index: Index, asked: _Overview) -> Response:
    with index.snapshot() as reader:
        clusters, name = asked.clusters(reader), asked.clustering
        numbers = list(clusters)[(asked.page - 1) * PAGE_SIZE :][:PAGE_SIZE]
        return page(
            "themes.html",
            state=asked,
            runs=reader.cluster_runs(),
            total=sum(cluster.size for cluster in clusters.values()),
            clusters=clusters,
            themes=[reader.cluster_show(number, n=3, name=name) for number in numbers],
            map=reader.cluster_map(name=name) if clusters else None,
            pages=-(-len(clusters) // PAGE_SIZE),
        )


def show(index: Index, asked: _Theme) -> Response:
    with index.snapshot() as reader:
        asked.clusters(reader)
        theme = reader.cluster_show(asked.cluster, n=10, name=asked.clustering, terms=20)
    return page("theme.html", state=asked, theme=theme)
