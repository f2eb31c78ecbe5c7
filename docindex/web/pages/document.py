"""One document, with its fields, its theme and its neighbours."""

from fastapi import Response

from docindex.errors import NotFoundError
from docindex.index import Index, Reader
from docindex.results import Hit, StoredDocument
from docindex.web.pages.state import Page, PageState
from docindex.web.responses import page

PAGE_CHARACTERS = 100_000
_NEIGHBOURS = 5


class _State(PageState):
    id: str
    source: str | None = None
    q: str = ""
    page: Page = 1


def show(index: Index, asked: _State) -> Response:
    with index.snapshot() as reader:
        document = reader.show(asked.id if asked.source is None else (asked.source, asked.id))
        text = document.text or ""
        pages = max(1, -(-len(text) // PAGE_CHARACTERS))
        if asked.page > pages:
            raise NotFoundError(f"The document has no page {asked.page}. Its last is {pages}.")
        part = text[_page_start(text, asked.page) : _page_start(text, asked.page + 1)]
        clusters = asked.clusters(reader)
        [number] = reader.cluster_of([(document.source, document.id)], asked.clustering) if clusters else [None]
        parts = reader.highlight(asked.q, part) if asked.q else [(part, False)]
        similar = _similar(reader, document, part)
    theme = None if number is None else clusters[number]
    shown = {"document": document, "parts": parts, "pages": pages, "theme": theme, "similar": similar}
    return page("document.html", state=asked, q=asked.q, **shown)


def _page_start(text: str, number: int) -> int:
    """At the start of a line or else of a word, if one is near."""
    place = (number - 1) * PAGE_CHARACTERS
    if not 0 < place < len(text):
        return place
    return text.rfind("\n", place - 2_000, place) + 1 or text.rfind(" ", place - 2_000, place) + 1 or place


def _similar(reader: Reader, document: StoredDocument, part: str) -> list[Hit]:
    """To the page that is shown, so that a view of a huge document does not analyse all of it."""
    hits = reader.similar(None, _NEIGHBOURS + 1, text=f"{document.title or ''}\n{part}", details=True)
    return [hit for hit in hits if (hit.source, hit.id) != (document.source, document.id)][:_NEIGHBOURS]
