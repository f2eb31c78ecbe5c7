"""What the pictures share: a slide with a title, colours, and text that stays text."""

import re
import warnings
from collections.abc import Callable
from io import BytesIO
from typing import NamedTuple

import matplotlib
from matplotlib import font_manager
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from docindex.clusters.results import Cluster

WIDTH, HEIGHT = 13.33, 7.5
"""In inches."""
INK, FAINT, RULE = "#1f2933", "#616e7c", "#e4e7eb"

_COLOURS = "#3b7dd8 #f28e2b #2fa36b #e15759 #8e6bc7 #1fa9b8 #d9a514 #d766a8 #9c755f #7fb03a #4b5ea6 #a8324e"
_OTHER_COLOUR = "#aab2bb"
_FONTS = ["DejaVu Sans", "Noto Sans CJK JP", "Noto Sans Thai", "Malgun Gothic", "Microsoft YaHei", "Arial Unicode MS"]
_MISSING_GLYPH = re.compile(r"Glyph (\d+) .*missing")


class Picture(NamedTuple):
    data: bytes
    missing: str
    """The characters that no installed font has."""


def render(draw: Callable[[Figure], None], file_format: str) -> Picture:
    file = BytesIO()
    with matplotlib.rc_context(), warnings.catch_warnings(record=True, action="always") as caught:
        _set_style()
        draw(figure := Figure((WIDTH, HEIGHT), dpi=150, facecolor="white"))
        figure.savefig(file, format=file_format, metadata={"Date": None} if file_format == "svg" else None)
    missing = {chr(int(match[1])) for warning in caught or () if (match := _MISSING_GLYPH.match(str(warning.message)))}
    return Picture(file.getvalue(), "" if file_format == "svg" else "".join(sorted(missing)))  # SVG holds text as text.


def add_titles(figure: Figure, title: str, subtitle: str, scope: str) -> None:
    """`scope` says which documents are drawn, if not all are."""
    figure.text(0.03, 0.925, ellipsize(title, 70), size=21, weight="bold")
    figure.text(0.03, 0.88, ellipsize(subtitle, 150), size=12, color=FAINT)
    figure.text(0.03, 0.848, ellipsize(scope, 150), size=12, color=FAINT)


def largest(clusters: list[Cluster], most: int) -> list[Cluster]:
    """Up to `most` of the clusters, largest first. Other is always among them, and comes last."""
    other = [cluster for cluster in clusters if cluster.cluster is None]
    themes = sorted((cluster for cluster in clusters if cluster.cluster is not None), key=lambda one: -one.size)
    return themes[: most - len(other)] + other


def colour(cluster: int | None) -> str:
    colours = _COLOURS.split()
    return _OTHER_COLOUR if cluster is None else colours[cluster % len(colours)]


def tint(cluster: int | None) -> tuple[float, float, float]:
    red, green, blue = (0.88 + 0.12 * part for part in to_rgb(colour(cluster)))
    return red, green, blue


def ellipsize(text: str, letters: int) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= letters else text[: letters - 1].rstrip(", ") + "…"


def _set_style() -> None:
    installed = set(font_manager.get_font_names())
    matplotlib.rc("font", family=[font for font in _FONTS if font in installed])
    matplotlib.rc("text", color=INK, parse_math=False, usetex=False)  # A label's dollar signs are text.
    matplotlib.rc("svg", fonttype="none", hashsalt="docindex")
    matplotlib.rc("axes", edgecolor=RULE, axisbelow=True)
    matplotlib.rc("axes.spines", top=False, right=False)
    matplotlib.rc("xtick", color=RULE, labelcolor=FAINT, labelsize=9)
    matplotlib.rc("ytick", color=RULE, labelcolor=FAINT, labelsize=9)
    matplotlib.rc("grid", color=RULE)
