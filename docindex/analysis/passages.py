"""Cutting a document into passages, which are what a query scores. The cuts depend on the document alone.

A passage never crosses a page. A long text is also cut at each heading, and then, as near to `LENGTH` as can be, at a
paragraph, a sentence, a line or a word, in that order of preference. The passages tile the text.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import regex

from docindex.analysis.scripts import UNSPACED, unspaced_share
from docindex.outline import Heading, Outline

SHORT = 2_500
"""A text of up to this many characters, about 400 words, is cut only at its pages."""

SHORTEST, LENGTH, LONGEST = 350, 750, 1_400
"""The characters of a passage, of which about 120 words is the aim."""

DENSITY = 2.5
"""A character of a script without spaces says as much as this many letters do."""

HEADING_REPEATS = 4
"""How often a heading stands in the context of the passage that it begins."""

_NOT_BLANK = re.compile(r"\S")
_PARAGRAPH = re.compile(r"\n[ \t]*\n\s*")
_LESSER_BREAKS = (
    re.compile(r"[.!?:…؟।۔։።][\"'’”»)\]]{0,2}\s+(?![a-z])|[。！？]+[」』）”]?\s*"),
    re.compile(r"\n(?<![-\u2010\u00ad].)\s*", re.DOTALL),
    re.compile(r"\s+|[,;)}\]>，、；]"),
    # Between two letters of a script without spaces, unless normalising could join the second to its neighbours.
    regex.compile(rf"(?V1){UNSPACED}(?=[{UNSPACED}&&\p{{Lo}}&&\p{{NFKC_QC=Y}}][^\p{{M}}\p{{NFKC_QC=M}}ﾞﾟ])"),
)
_NUMBERING = 12
"""So many characters before a heading's title on its line, such as `Chapter 5`, belong to the heading."""

_POINTER = re.compile(r"(?:\.[ ]?\.[ ]?\.[ ]*+|\w,[ ]|\n\d++(?:\.\d++)++[ ][^\n]{3,90}[ ])\d{1,4}+(?=\n)")
"""Ends an entry of a table of contents or of a book's index: a page number after dots, a comma or a numbered title."""
_NUMBER_THEN_BREAK = re.compile(r"\n(?<=\d\n)")
_ENTRY_LENGTH = 200

_EXTENSION = re.compile(r"(?<=.)\.[a-z][a-z0-9]{0,7}(?:\.gz)?$", re.IGNORECASE)
_start = attrgetter("start")


class Surroundings(NamedTuple):
    """Where a passage lies in its document's outline."""

    page: int | None
    heading: Heading | None
    """The nearest above its first words, or the one that it starts with."""
    own_headings: list[Heading]
    """The headings that stand in the passage itself."""


def cut(text: str, outline: Outline | None) -> list[int]:
    """The offset at which each passage starts. The first is 0, and no passage is blank unless the text is."""
    scale = 1 / (1 + (DENSITY - 1) * unspaced_share(text))
    is_long = len(text) > SHORT * scale
    marks = {0, len(text), *(outline.pages if outline else ())}
    if outline and is_long:
        marks.update(_section_starts(text, outline.headings))
    parts = pairwise(sorted(marks))
    cuts = [at for start, end in parts for at in (_cut_part(text, start, end, scale) if is_long else [start])]
    starts = [start for start, end in pairwise([*cuts, len(text)]) if _NOT_BLANK.search(text, start, end)]
    return [0, *starts[1:]]


def surroundings(text: str, outline: Outline, start: int, end: int) -> Surroundings:
    headings, words_start = outline.headings, end - len(text[start:end].lstrip())
    first, last = (bisect_left(headings, offset, key=_start) for offset in (start, end))
    nearest, reached = headings[first - 1] if first else None, start
    for heading in headings[first:last]:
        if not _follows_at_once(text, reached, heading):
            break
        nearest, reached = heading, heading.end
    page = max(1, bisect_right(outline.pages, min(words_start, end - 1))) if outline.pages else None
    return Surroundings(page, nearest, headings[first:last])


def contexts(title: str | None, text: str, outline: Outline | None, starts: list[int]) -> Iterator[list[str]]:
    """For each passage, the names that speak for it: the file's, the title, and its headings.

    Each word of them counts as one more in the passage. A name counts most where its part of the document begins, so
    that a search for the name leads there.
    """
    file_name = outline and outline.file_name and _EXTENSION.sub("", outline.file_name)
    shared = [name for name in (file_name, title) if name]
    for start, end in pairwise([*starts, len(text)]):
        names = shared + ([file_name] if file_name and not start else [])
        if outline and outline.headings:
            _, nearest, own = surroundings(text, outline, start, end)
            inherited = [nearest] if nearest and nearest not in own else []
            repeats = HEADING_REPEATS if len(starts) > 1 else 1
            names += [heading.title for heading in inherited + own * repeats if heading.title != title]
        yield names


def is_navigation(text: str, outline: Outline | None, starts: list[int]) -> list[bool]:
    """For each passage, whether it mostly points to others, as a table of contents or a book's index does."""
    line_ends = (match.start() for match in _NUMBER_THEN_BREAK.finditer(text))
    pointers = [end for end in line_ends if _POINTER.search(text, _line_start(text, end), end + 1)]
    if not (pointers or (outline and outline.navigation)):
        return [False] * len(starts)
    entries, spans = Counter(bisect_right(starts, end) - 1 for end in pointers), outline and outline.navigation
    return [
        (passage in entries and entries[passage] >= 2 and entries[passage] * _ENTRY_LENGTH > end - start)
        or (2 * _covered(spans, start, end) > end - start if spans else False)
        for passage, (start, end) in enumerate(pairwise([*starts, len(text)]))
    ]


def _covered(spans: list[tuple[int, int]], start: int, end: int) -> int:
    """How many of the characters from `start` to `end` are in the sorted spans."""
    near = spans[max(bisect_left(spans, (start,)) - 1, 0) : bisect_left(spans, (end,))]
    return sum(max(0, min(end, stop) - max(start, first)) for first, stop in near)


def _line_start(text: str, end: int) -> int:
    """The offset of the break before the line that ends here, though no further back than an entry is long."""
    earliest = max(end - _ENTRY_LENGTH, 0)
    return max(text.rfind("\n", earliest, end), earliest)


def _section_starts(text: str, headings: list[Heading]) -> Iterator[int]:
    """The start of each heading's line. A heading with nothing under it but the next one stays with that."""
    for previous, heading in zip([None, *headings], headings, strict=False):
        if not (previous and _follows_at_once(text, previous.end, heading)):
            earliest = max(heading.start - _NUMBERING, 0)
            if (line := text.rfind("\n", earliest, heading.start)) >= 0:
                yield line + 1
            elif text[heading.start - 1 : heading.start].isspace():
                yield heading.start


def _follows_at_once(text: str, offset: int, heading: Heading) -> bool:
    before, _, numbering = text[offset : heading.start].rpartition("\n")
    return not before.strip() and len(numbering.strip()) < _NUMBERING


def _cut_part(text: str, start: int, end: int, scale: float) -> Iterator[int]:
    shortest, length, longest = (int(size * scale) for size in (SHORTEST, LENGTH, LONGEST))
    while start < end:
        yield start
        paragraph = _PARAGRAPH.search(text, start + shortest, min(start + longest, end - shortest // 2))
        if paragraph:
            start = paragraph.end()
        elif end - start <= longest:
            return
        else:
            start = _break_near(text, start + length, start + longest - shortest, end)


def _break_near(text: str, first: int, last: int, end: int) -> int:
    """The offset after the best kind of break from `first` to `last`, or else after the next one up to `end`."""
    while first < end:
        for pattern in _LESSER_BREAKS:
            if (found := pattern.search(text, first, min(last, end))) and found.end() < min(last, end):
                return found.end()
        first, last = last - 2, 2 * last - first
    return end
