"""How a theme's label is set on the map. Lengths are shares of the map's width."""

import textwrap
import unicodedata
from typing import NamedTuple

from docindex.clusters.results import ClusterMap, Island
from docindex.web.responses import clip

_SMALLEST = {"wide": 0.019, "narrow": 0.038}
"""The smallest type on a wide screen and on a phone, where each comes to about 11 pixels."""

_LARGEST = 0.034
_LINE_HEIGHT = 1.15
_MOST_LINES = 3
_FEWEST_LETTERS = 7
_LONGEST_LINE = 14


class Label(NamedTuple):
    island: Island
    size: float
    lines: list[str]


def labels_by_screen(map_: ClusterMap) -> dict[str, list[Label]]:
    return {
        screen: [Label(island, *_lettering(island, smallest)) for island in map_.islands]
        for screen, smallest in _SMALLEST.items()
    }


def _lettering(island: Island, smallest: float) -> tuple[float, list[str]]:
    """The font size and the lines. They fit the space free of dots if legible so, and otherwise the island.

    An island that has no room for a word shows the theme's number, as its card does.
    """
    lines = [
        line for term in island.label.split(", ") for line in textwrap.wrap(term, _LONGEST_LINE, break_long_words=False)
    ]
    room = min(max(int(1.6 * island.clearing / _LINE_HEIGHT / smallest), 1), _MOST_LINES)
    if "," not in island.label:  # A phrase means little without its end, unlike a list of terms.
        room = max(room, min(int(1.6 * island.radius / _LINE_HEIGHT / smallest), _MOST_LINES + 1))
        lines[room - 1 :] = [f"{lines[room - 1]}…"] if len(lines) > room else lines[room - 1 :]
    size = max(min(2.1 * island.clearing / max(*map(_ems, lines[:room]), 4.5), _LARGEST), smallest)
    letters = [int(len(line) * 2.2 * island.radius / size / _ems(line)) for line in lines[:room]]
    if letters[0] < min(_FEWEST_LETTERS, len(lines[0])) and island.cluster is not None:
        return smallest, [str(island.cluster)]
    return size, [
        clip(line, max(most - (len(line) > most), _FEWEST_LETTERS - 1))
        for line, most in zip(lines, letters, strict=False)
    ]


def _ems(text: str) -> float:
    """Roughly how wide the text is, in ems."""
    return 0.1 + sum(1 if unicodedata.east_asian_width(letter) == "W" else 0.55 for letter in text)
