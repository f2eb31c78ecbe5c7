"""The excerpt of a passage that best shows why it matched."""

import re
from itertools import accumulate, pairwise
from typing import NamedTuple

from docindex.analysis.analyzer import BREAK
from docindex.search.highlighting import Match, Matcher

WIDTH = 200
"""About how many characters a snippet has."""

Marks = list[tuple[int, int]]

_SPACE = re.compile(r"\s")
_JOINT = re.compile(r"\s*|[-_./]")
_NOT_SPACE = re.compile(r"\S")
_LONGEST_WORD = 40


class _Excerpt(NamedTuple):
    weight: float
    start: int
    end: int
    matches: list[Match]
    """All those of the passage, some of which may lie outside the excerpt."""


_NOTHING = _Excerpt(0.0, 0, 0, [])


class Snippets:
    """Makes the snippets for one query."""

    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher

    def of(self, text: str, title: str | None, has_before: bool, has_after: bool) -> tuple[str, Marks]:
        """One line of a passage with each match between `**`, and where those are.

        The title is shown if it alone matches. The flags say whether the document goes on before and after the passage.
        """
        if title and text.startswith(f"{title}\n"):  # A heading, which is shown as the title already.
            text = text[len(title) :].lstrip()
        excerpt = self._heaviest(self._matcher.find(text))
        if title and not excerpt.matches:
            opening = text[: 2 * WIDTH].strip()
            titled = f"{title} — {opening}" if opening else title
            if (in_title := self._heaviest(self._matcher.find(titled))).matches or not opening:
                text, excerpt = titled, in_title
        return _render(text, excerpt, has_before, has_after)

    def _heaviest(self, matches: list[Match]) -> _Excerpt:
        """The run of matches within one width whose distinct terms weigh most: the shortest, then the first."""
        if not matches:
            return _NOTHING
        weights = self._matcher.weights
        if matches[-1][1] - matches[0][0] <= WIDTH:
            weight = sum([weights[key] for key in {key for _, _, key in matches}])
            return _Excerpt(weight, matches[0][0], matches[-1][1], matches)
        inside = {key: 0 for _, _, key in matches}
        best, first, weight = (0.0, 0, 0), 0, 0.0
        for last, (_, end, key) in enumerate(matches):
            weight += 0 if inside[key] else weights[key]
            inside[key] += 1
            while first < last and (end - matches[first][0] > WIDTH or inside[matches[first][2]] > 1):
                dropped = matches[first][2]
                inside[dropped] -= 1
                weight -= 0 if inside[dropped] else weights[dropped]
                first += 1
            if weight > best[0] - 1e-6:  # Rounding is slow.
                best = max(best, (round(weight, 9), matches[first][0] - end, -end))
        return _Excerpt(best[0], best[1] - best[2], -best[2], matches)


def _word_end(text: str, at: int) -> int:
    """The next space or the end of the text, if either is near."""
    space = _SPACE.search(text, at, at + _LONGEST_WORD)
    return space.start() if space else len(text) if len(text) <= at + _LONGEST_WORD else at


def _window(text: str, excerpt: _Excerpt) -> tuple[int, int]:
    """The excerpt with the text around it, a third of that before."""
    spare = max(WIDTH - (excerpt.end - excerpt.start), 0)
    start = min(excerpt.start - spare // 3, len(text) - WIDTH)
    if start > _LONGEST_WORD // 2:
        start = min(_word_end(text, start), excerpt.start)
    else:
        start = first.start() if (first := _NOT_SPACE.search(text)) else 0
    return start, _word_end(text, max(excerpt.end, start + WIDTH))


def _render(text: str, excerpt: _Excerpt, has_before: bool, has_after: bool) -> tuple[str, Marks]:
    start, end = (0, len(text)) if len(text) <= WIDTH else _window(text, excerpt)
    cuts = [start, *_edges(text, excerpt.matches, start, end), end]
    # No stored text has a BREAK, so it can mark the cuts while white space is closed up.
    line = " ".join(BREAK.join([text[first:last] for first, last in pairwise(cuts)]).split())
    before = "… " if has_before or (start and _NOT_SPACE.search(text, 0, start)) else ""
    pieces = f"{before}{line}{' …' if has_after or _NOT_SPACE.search(text, end) else ''}".split(BREAK)
    stars = list(accumulate([len(piece) + 2 for piece in pieces]))  # Where each pair of asterisks ends.
    return "**".join(pieces), [(stars[at] - 2, stars[at + 1]) for at in range(0, len(pieces) - 1, 2)]


def _edges(text: str, matches: list[Match], start: int, end: int) -> list[int]:
    """Where each match in the window starts and ends. Those that overlap, or have a mere joint between, become one."""
    edges: list[int] = []
    for first, last, _ in matches:
        if start <= first < end:
            if edges and (first < edges[-1] or _JOINT.fullmatch(text, edges[-1], first)):
                edges[-1] = max(edges[-1], min(last, end))
            else:
                edges += first, min(last, end)
    return edges
