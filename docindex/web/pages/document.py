"""One document, opened at a passage, with its outline, a query's matches, its fields, its theme and its neighbours."""

from bisect import bisect_right

from docindex.documents import full_text
from docindex.index import Index, Reader
from docindex.results import Contents, Hit, StoredDocument
from docindex.web.pages import clustering, headings, originals
from docindex.web.pages.state import Ordinal, PageState
from docindex.web.pages.view import Span, View, view_starts
from docindex.web.parameters import Natural
from docindex.web.responses import Page

_NEIGHBOURS = 5


class _State(PageState):
    id: str
    source: str | None = None
    passage: Ordinal | None = None
    page: Ordinal | None = None
    """A PDF's page or a slide. In a document that has neither, a view of its text."""
    at: Natural = 0
    """An offset into the text."""


def show(index: Index, asked: _State) -> Page:
    with index.snapshot() as reader:
        clustering.settle(reader, asked)
        document = reader.show(asked.id if asked.source is None else (asked.source, asked.id))
        [title] = headings.headings_of(reader, [document])
        view, has_more = _view(reader, asked, document, title)
        return Page(
            "document.html",
            {
                "state": asked,
                "document": document,
                "title": title,
                "heading": reader.highlight(asked.q, [title])[0],
                "view": view,
                "has_more": has_more,
                "fields": headings.flat_fields(document.fields),
                "theme": clustering.themes_of(reader, asked, clustering.themes_in(reader, asked), [document])[0],
                "whereabouts": originals.whereabouts(reader, document),
                "address": originals.web_address(_at_focus(reader, document, view)),
                "similar": headings.with_openings(reader, _similar(reader, document, view)),
            },
        )


def _view(reader: Reader, asked: _State, document: StoredDocument, title: str) -> tuple[View, bool]:
    """The view that was asked for, and whether the document has more matches than were looked for."""
    name, text = (document.source, document.id), document.text or ""
    contents = reader.contents(name)
    starts = view_starts(text, contents, headings.body_start(title, text))
    focus = _focus(asked, contents, starts, len(text))
    matches = reader.matches(asked.q, name, near=focus[0])
    in_body = [span for span in matches.spans if span[0] >= starts[0]]
    return View(text, contents, starts, focus, in_body), not matches.is_complete


def _focus(asked: _State, contents: Contents, views: list[int], length: int) -> Span:
    """The passage that was asked for, or an empty span at any other place. A document may have shrunk since."""
    what, number = ("passage", asked.passage) if asked.passage else ("page", asked.page)
    if number is None:
        return (min(asked.at, max(length - 1, 0)),) * 2
    starts = contents.passages if asked.passage else contents.pages or views
    if number > len(starts):
        asked.notes.append(f"The document has no {what} {number:,}. Its last is {len(starts):,}.")
        return 0, 0
    start, end = [*starts, length][number - 1 : number + 1]
    return start, end if asked.passage and len(starts) > 1 else start


def _at_focus(reader: Reader, document: StoredDocument, view: View) -> StoredDocument:
    """The document with a link that leads to the focus's page or heading."""
    if not (document.link and view.focus[0]):
        return document
    return reader.show((document.source, document.id), passage=bisect_right(view.contents.passages, view.focus[0]))


def _similar(reader: Reader, document: StoredDocument, view: View) -> list[Hit]:
    """The documents nearest to the text in view, so that showing a huge document does not analyse all of it."""
    text = full_text(document.title, view.text[view.start if view.number > 1 else 0 : view.end])
    hits = reader.similar(None, _NEIGHBOURS + 1, text=text, full=True)
    return [hit for hit in hits if (hit.source, hit.id) != (document.source, document.id)][:_NEIGHBOURS]
