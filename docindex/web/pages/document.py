"""One document, with its fields, its theme and its neighbours."""

import re

from fastapi import Response

from docindex.documents import full_text
from docindex.errors import NotFoundError
from docindex.index import Index, Reader
from docindex.results import Hit, StoredDocument
from docindex.web.pages import headings
from docindex.web.pages.state import Page, PageState
from docindex.web.responses import page

PAGE_CHARACTERS = 100_000
_NEIGHBOURS = 5
_PROSE = ".md", ".rst", ".pdf", ".eml"
_WRAP = re.compile(r"\n(?=[^\W\d_])(?<=[^\n]{60}[\w,]\n)")
"""A line break within a sentence, after a long line. Prose is unwrapped there, to fit the reader's window."""


class _State(PageState):
    id: str
    source: str | None = None
    q: str = ""
    page: Page = 1


def show(index: Index, asked: _State) -> Response:
    with index.snapshot() as reader:
        document = reader.show(asked.id if asked.source is None else (asked.source, asked.id))
        part, pages = _page_of(document.text or "", asked.page)
        title = headings.heading_of(document.id, document.title, document.text or "")
        heading, parts = reader.highlight(asked.q, [title, _body(document.id, title, part)])
        [theme] = asked.themes_of(reader, [document])
        similar = list(map(headings.with_opening, _similar(reader, document, part)))
    shown = {"document": document, "title": title, "heading": heading, "parts": parts, "pages": pages}
    return page("document.html", state=asked, q=asked.q, theme=theme, similar=similar, **shown)


def _body(id: str, heading: str, text: str) -> str:
    text = headings.below(heading, text)
    return _WRAP.sub(" ", text) if id.lower().endswith(_PROSE) else text


def _page_of(text: str, number: int) -> tuple[str, int]:
    """The text of the page with that number, and how many pages there are."""
    pages = max(1, -(-len(text) // PAGE_CHARACTERS))
    if number > pages:
        raise NotFoundError(f"The document has no page {number}. Its last is {pages}.")
    return text[_page_start(text, number) : _page_start(text, number + 1)], pages


def _page_start(text: str, number: int) -> int:
    """Where the page begins in the text: at the start of a line or else of a word, if one is near."""
    start = (number - 1) * PAGE_CHARACTERS
    if not 0 < start < len(text):
        return start
    return text.rfind("\n", start - 2_000, start) + 1 or text.rfind(" ", start - 2_000, start) + 1 or start


def _similar(reader: Reader, document: StoredDocument, part: str) -> list[Hit]:
    """The documents nearest to the page in view, so that showing a huge document does not analyse all of it."""
    hits = reader.similar(None, _NEIGHBOURS + 1, text=full_text(document.title, part), full=True)
    return [hit for hit in hits if (hit.source, hit.id) != (document.source, document.id)][:_NEIGHBOURS]
