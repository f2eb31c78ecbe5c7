"""What a document is called on a page. A record's id, such as 7, tells a reader nothing, but its first line may."""

import re
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from docindex.index import Reader
from docindex.results import Hit, Parts, StoredDocument
from docindex.web.responses import clip

MAX_HEADING = 140
_OPENING = 220
_FILE_NAME = re.compile(r"[^\W_]\.[a-z][a-z0-9]{1,7}$", re.IGNORECASE)


class Listed(NamedTuple):
    document: Hit | StoredDocument
    heading: Parts
    snippet: Parts


def heading_of(id: str, title: str | None, text: str) -> str:
    if title or _FILE_NAME.search(id):
        return clip(title or id, 2 * MAX_HEADING)
    line = _one_line(text.lstrip()[: 2 * MAX_HEADING].partition("\n")[0])
    return line if 0 < len(line) <= MAX_HEADING else clip(id, MAX_HEADING)


def below(heading: str, text: str) -> str:
    """The text without a first line that repeats the heading."""
    line, _, rest = text.lstrip().partition("\n")
    return rest.lstrip("\r\n") if len(line) <= 2 * len(heading) and _one_line(line) == heading else text


def with_opening(document: Hit | StoredDocument) -> Listed:
    """The document with its first words as the snippet. It must have its text, which is not kept: it may be huge."""
    start = (document.text or "")[: 20 * _OPENING]
    heading = heading_of(document.id, document.title, start)
    opening = clip(_one_line(below(heading, start)), _OPENING)
    return Listed(replace(document, text=None), [(heading, False)], [(opening, False)])


def with_snippets(reader: Reader, query: str, hits: list[Hit]) -> list[Listed]:
    """The hits with the query's words marked in their headings and snippets. They must have their text."""
    headings = [heading_of(hit.id, hit.title, hit.text or "") for hit in hits]
    return list(map(Listed, hits, reader.highlight(query, headings), map(_snippet_below, headings, hits)))


def _snippet_below(heading: str, hit: Hit) -> Parts:
    """The hit's snippet, without the first line of the text if that has become the heading."""
    parts = hit.snippet_parts()
    if hit.title or heading == hit.id or not "".join(text for text, _ in parts).startswith(heading):
        return parts
    starts = accumulate((len(text) for text, _ in parts), initial=0)
    return [
        (text[max(len(heading) - start, 0) :], is_match) for (text, is_match), start in zip(parts, starts, strict=False)
    ]


def _one_line(text: str) -> str:
    return " ".join(text.split())
