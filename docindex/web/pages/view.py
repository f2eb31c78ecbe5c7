"""The part of a document's text that a page shows, cut at its pages, its headings, a passage and the matches."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from operator import attrgetter, itemgetter
from typing import NamedTuple

from docindex.outline import Heading
from docindex.results import Contents

VIEW_CHARACTERS = 100_000
_REACH = 5_000
"""How much earlier a view may start, so as to start with a page or a passage."""
_MOST_HEADINGS = 300
_NUMBERING = 20

Span = tuple[int, int]


class Piece(NamedTuple):
    text: str
    match: int | None = None
    """The index of the match that it is, or is a part of."""
    continues: bool = False
    """Whether the match began in an earlier piece."""


class Stretch(NamedTuple):
    start: int
    level: int | None
    """Its level, if it is a heading."""
    pieces: list[Piece]


class Block(NamedTuple):
    page: int | None
    """The page that begins with it."""
    is_passage: bool
    stretches: list[Stretch]


class Step(NamedTuple):
    """The way to the previous or the next match, as indices into the matches. It goes round at either end."""

    target: int
    beyond: int | None
    """The first match that way outside the view, if any is."""


def view_starts(text: str, contents: Contents, first: int) -> list[int]:
    """A long text is shown in views. Each but the first starts with a page, or else a passage, if one is near."""

    def near(offset: int) -> int:
        last = (starts[bisect_right(starts, offset) - 1] for starts in (contents.pages, contents.passages) if starts)
        return next((start for start in last if 0 <= offset - start < _REACH), offset)

    return [first, *map(near, range(VIEW_CHARACTERS, len(text), VIEW_CHARACTERS))]


@dataclass
class View:
    """The view that has the focus: a passage, or an empty span at any other place. All offsets are into `text`."""

    text: str
    contents: Contents
    starts: list[int]
    focus: Span
    matches: list[Span]

    def __post_init__(self) -> None:
        self.number = max(bisect_right(self.starts, self.focus[0]), 1)
        self.start, self.end = [*self.starts, len(self.text)][self.number - 1 : self.number + 1]

    @property
    def pages(self) -> tuple[int, int, int] | None:
        """The numbers of the first and the last page in view, and of the document's last."""
        pages = self.contents.pages
        return (max(bisect_right(pages, self.start), 1), bisect_left(pages, self.end), len(pages)) if pages else None

    @property
    def focus_words(self) -> int:
        """How far a heading that the focus starts with may lie, after a page's number and its own."""
        return self.focus[0] + _NUMBERING

    @cached_property
    def current(self) -> int | None:
        """The first match at the focus, if one is there."""
        first = self._first_match_from(self.focus[0])
        is_there = first < self._first_match_from(max(self.focus[1], self.focus[0] + 1))
        return first if is_there and self.focus[0] else None

    @property
    def previous(self) -> Step:
        return self._step(self._first_match_from(self.focus[0]) - 1, self._first_match_from(self.start) - 1)

    @property
    def next(self) -> Step:
        target = self._first_match_from(self.focus[0]) + (self.current is not None)
        return self._step(target, self._first_match_from(self.end))

    def outline(self) -> list[Heading]:
        """The headings in view, and as many of the top levels of the others as make a list that a person can use."""
        every = self.contents.headings
        sizes = Counter(heading.level for heading in every)
        totals = accumulate(sizes[level] for level in sorted(sizes))
        levels = {level for level, total in zip(sorted(sizes), totals, strict=True) if total <= _MOST_HEADINGS}
        in_view = self._headings_in_view()[:_MOST_HEADINGS]
        return [heading for at, heading in enumerate(every) if heading.level in levels or at in in_view]

    def blocks(self) -> Iterator[Block]:
        """Joined, they are the view's text. A stretch starts at the focus, and a passage is a block."""
        (first, last), pages = self.focus, {start: number for number, start in enumerate(self.contents.pages, 1)}
        headings = [self.contents.headings[at] for at in self._headings_in_view()]
        levels = {heading.start: heading.level for heading in headings if heading.start < heading.end}
        edges = sorted({first, *(edge for heading in headings for edge in (heading.start, heading.end))})
        for block in _cut((self.start, self.end), sorted({*pages, *(self.focus if first < last else ())})):
            stretches = [
                Stretch(span[0], levels.get(span[0]), list(self._pieces(*span))) for span in _cut(block, edges)
            ]
            yield Block(pages.get(block[0]), first <= block[0] < last, stretches)

    def _pieces(self, start: int, end: int) -> Iterator[Piece]:
        for index in range(bisect_right(self.matches, start, key=itemgetter(1)), self._first_match_from(end)):
            first, last = self.matches[index]
            yield Piece(self.text[start:first])
            yield Piece(self.text[max(first, start) : min(last, end)], index, first < start)
            start = last
        yield Piece(self.text[start:end])

    def _headings_in_view(self) -> range:
        return range(
            *(bisect_left(self.contents.headings, at, key=attrgetter("start")) for at in (self.start, self.end))
        )

    def _first_match_from(self, offset: int) -> int:
        return bisect_left(self.matches, offset, key=itemgetter(0))

    def _step(self, target: int, beyond: int) -> Step:
        count = len(self.matches)
        are_all_in_view = self._first_match_from(self.end) - self._first_match_from(self.start) == count
        return Step(target % count, None if are_all_in_view else beyond % count)


def _cut(span: Span, edges: list[int]) -> Iterable[Span]:
    start, end = span
    return pairwise([start, *edges[bisect_right(edges, start) : bisect_left(edges, end)], end])
