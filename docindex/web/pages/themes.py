"""A clustering's themes with their map, and one theme with its typical documents."""

from docindex.index import Index, Reader
from docindex.web.pages import clustering, headings
from docindex.web.pages.lettering import labels_by_screen
from docindex.web.pages.state import Ordinal, PageState, ThemeName
from docindex.web.responses import Page

PAGE_SIZE = 24


class _State(PageState):
    cluster: ThemeName | None = None
    page: Ordinal = 1


def overview(index: Index, asked: _State) -> Page:
    with index.snapshot() as reader:
        clustering.settle(reader, asked)
        return _overview(reader, asked)


def show(index: Index, asked: _State) -> Page:
    """A link to a theme that has gone leads to those that there are now."""
    with index.snapshot() as reader:
        if (key := clustering.settle_theme(reader, asked, asked.cluster)) is None:
            return _overview(reader, asked)
        theme = reader.cluster_show(key, n=10, name=asked.clustering, terms=20, full=True)
        listed = headings.with_snippets(reader, " ".join(each.term for each in theme.terms[:10]), theme.documents)
    return Page("theme.html", {"state": asked, "theme": theme, "listed": listed})


def _overview(reader: Reader, state: _State) -> Page:
    if not (runs := reader.cluster_runs()):
        return Page("themes.html", {"state": state, "runs": runs})
    clusters, map_ = reader.cluster_list(name=state.clustering), reader.cluster_map(name=state.clustering)
    every = clusters.with_other()
    in_view = every[(state.page - 1) * PAGE_SIZE :][:PAGE_SIZE]
    shown = {"state": state, "runs": runs, "clusters": clusters, "total": sum(one.size for one in every)}
    shown |= {"themes": [(one, _typical(reader, one.key, state.clustering)) for one in in_view]}
    shown |= {"map": map_, "headings": headings.headings_of(reader, map_.points), "labels": labels_by_screen(map_)}
    return Page("themes.html", shown | {"warnings": clusters.warnings, "pages": -(-len(every) // PAGE_SIZE)})


def _typical(reader: Reader, key: str, name: str) -> list[headings.Listed]:
    return headings.with_openings(reader, reader.cluster_show(key, n=3, name=name, terms=0, full=True).documents)
