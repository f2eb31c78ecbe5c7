"""What a document is called on a page: its title, its file's name, or for a record its first words."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from docindex.clusters.results import MapPoint
from docindex.documents import Fields
from docindex.index import Reader
from docindex.results import Hit, Parts, StoredDocument
from docindex.web.pages.originals import web_address
from docindex.web.responses import clip

MAX_HEADING = 140
_FIRST_WORDS = re.compile(rf".{{20,{MAX_HEADING}}}?(?:[.!?](?= [^a-z])|[。！？])|.{{20,80}}(?= )|.{{80}}")
"""A long line's first sentence, or else some words."""
_OPENING = 220
_MOST_FIELDS = 4


class Listed(NamedTuple):
    document: Hit | StoredDocument
    heading: Parts
    snippet: Parts

    @property
    def address(self) -> str | None:
        return web_address(self.document)

    @property
    def passage(self) -> int | None:
        """The number of the passage to open the document at, unless that is its start."""
        passage = self.document.passage if isinstance(self.document, Hit) else None
        return passage.number if passage and passage.start else None

    def fields(self, sort: str | None) -> list[tuple[str, object]]:
        """The few that a list shows: the one that it is sorted by, then the others but for what the id tells."""
        wanted = (sort or "").casefold().removesuffix(":desc").removesuffix(":asc")
        fields = sorted(flat_fields(self.document.fields or {}), key=lambda field: field[0].casefold() != wanted)
        return [field for field in fields if not field[0].startswith("file.") or field[0] == wanted][:_MOST_FIELDS]


def flat_fields(fields: Fields, prefix: str = "") -> list[tuple[str, object]]:
    """Each field under the name that filters know it by, such as `mail.from`."""
    return [
        pair
        for name, value in fields.items()
        for pair in (flat_fields(value, f"{prefix}{name}.") if isinstance(value, dict) else [(prefix + name, value)])
    ]


def headings_of(reader: Reader, documents: Sequence[Hit | StoredDocument | MapPoint]) -> list[str]:
    """The documents must have their text."""
    files = reader.files_among((each.source, each.id) for each in documents if not each.title)
    return [
        clip(each.title or each.id, 2 * MAX_HEADING)
        if each.title or (each.source, each.id) in files
        else _first_words(each.opening if isinstance(each, MapPoint) else each.text or "") or clip(each.id, MAX_HEADING)
        for each in documents
    ]


def body_start(heading: str, text: str) -> int:
    """Where the text goes on after a first line that only repeats the heading, or else 0."""
    opening = text[: 8 * MAX_HEADING]
    line, ending, rest = opening.lstrip().partition("\n")
    if _one_line(line) != heading or not (ending or opening == text):
        return 0
    return len(opening) - len(rest.lstrip("\r\n"))


def with_openings(reader: Reader, documents: Sequence[Hit | StoredDocument]) -> list[Listed]:
    """The documents with their openings as snippets. They must have their text, which is not kept: it may be huge."""
    return [
        Listed(replace(each, text=None), [(heading, False)], _below(heading, each, [(_opening(each), False)]))
        for each, heading in zip(documents, headings_of(reader, documents), strict=True)
    ]


def with_snippets(reader: Reader, query: str, hits: list[Hit]) -> list[Listed]:
    """The hits with the query's words marked in their headings and snippets. They must have their text."""
    headings = headings_of(reader, hits)
    snippets = [_below(heading, hit, hit.snippet_parts()) for heading, hit in zip(headings, hits, strict=True)]
    return list(map(Listed, hits, reader.highlight(query, headings), snippets))


def _first_words(text: str) -> str:
    line = _one_line(text[: 8 * MAX_HEADING].lstrip().partition("\n")[0])
    if len(line) <= MAX_HEADING or not (first := _FIRST_WORDS.match(line)):
        return line
    return first[0] if first[0][-1] in ".!?。！？" else f"{first[0]}…"


def _opening(document: Hit | StoredDocument) -> str:
    start = body_start(document.title, document.text or "") if document.title else 0
    line = _one_line((document.text or "")[start : start + 20 * _OPENING])
    return clip(line, max(line.find(" ", _OPENING, _OPENING + 30), _OPENING))


def _below(heading: str, document: Hit | StoredDocument, parts: Parts) -> Parts:
    """A snippet without the first words of the text, if those have become the heading."""
    words = heading.removesuffix("…")
    if document.title or heading == document.id or not "".join(text for text, _ in parts).startswith(words):
        return parts
    starts = accumulate((len(text) for text, _ in parts), initial=0)
    rest = [(text[max(len(words) - at, 0) :], is_match) for (text, is_match), at in zip(parts, starts, strict=False)]
    return [("…" * (words != heading), False), *rest]


def _one_line(text: str) -> str:
    return " ".join(text.split())
