"""Pictures of a clustering: the map, and the clusters' shares by a field."""

import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator, PercentFormatter

from docindex.themes.breakdown import Breakdown
from docindex.themes.results import Cluster, ClusterMap, Island

_COLOURS = [
    "#3b7dd8",
    "#f28e2b",
    "#2fa36b",
    "#e15759",
    "#8e6bc7",
    "#1fa9b8",
    "#d9a514",
    "#d766a8",
    "#9c755f",
    "#7fb03a",
    "#4b5ea6",
    "#7d8b99",
]
_INK, _FAINT, _RULE = "#1f2933", "#616e7c", "#e4e7eb"
_FONTS = ["DejaVu Sans", "Noto Sans CJK JP", "Noto Sans Thai", "Malgun Gothic", "Microsoft YaHei", "Arial Unicode MS"]
_WIDTH, _HEIGHT = 13.33, 7.5  # Inches: a slide.
_LISTED = 20
_PANELS = 24


def draw_map(cluster_map: ClusterMap, file_format: str) -> bytes:
    """The map, with the largest clusters' sizes beside it."""
    total = sum(island.size for island in cluster_map.islands)
    dots = (
        "a document" if len(cluster_map.points) == total else f"about {total / len(cluster_map.points):.2g} documents"
    )
    with _style():
        figure = _figure(
            f"{_plural(len(cluster_map.islands), 'theme')} in {_plural(total, 'document')}",
            f"Each dot is {dots}. Themes that use similar words lie close together.",
        )
        _draw_islands(figure.add_axes((0.03, 0.04, 0.6, 0.8)), cluster_map)
        _draw_sizes(figure.add_axes((0.67, 0.04, 0.3, 0.8)), cluster_map.islands)
        return _save(figure, file_format)


def draw_shares(clusters: list[Cluster], breakdown: Breakdown, file_format: str) -> bytes:
    """A panel for each of the largest clusters, with its share of each value, as a line if the values are a series."""
    field, is_series = breakdown.caption, breakdown.is_dated
    for cluster, shares in zip(clusters, breakdown.shares, strict=True):
        cluster.by = shares
    shown = sorted(clusters, key=lambda cluster: -cluster.size)[:_PANELS]
    columns = int(np.ceil(np.sqrt(len(shown)))) if len(shown) > 3 else len(shown)
    total = _plural(sum(cluster.size for cluster in clusters), "document")
    part = f", in the {len(shown)} largest of {len(clusters)} themes" if len(shown) < len(clusters) else ""
    with _style():
        figure = _figure(f"Themes by {field}", f"Each theme's share of the documents for each {field}. {total}{part}.")
        figure.set_layout_engine("constrained", rect=(0.025, 0.02, 0.95, 0.84), hspace=0.08, wspace=0.04)
        panels = figure.subplots(-(-len(shown) // columns), columns, sharex=True, sharey=True, squeeze=False).ravel()
        for axes, cluster in zip(panels, shown, strict=False):
            axes.set_title(_shorten(cluster.label, 125 // columns), loc="left", fontsize=11, fontweight="bold")
            (_draw_series if is_series else _draw_bars)(axes, cluster, columns)
        for place in range(len(shown), len(panels)):
            panels[place].set_visible(False)
            panels[place - columns].tick_params(labelbottom=True)
        return _save(figure, file_format)


def _draw_islands(axes: Axes, cluster_map: ClusterMap) -> None:
    axes.set(xlim=(-0.01, 1.01), ylim=(cluster_map.height + 0.01, -0.01), aspect="equal")
    axes.set_axis_off()
    points, diameter = cluster_map.points, 2 * cluster_map.dot_radius
    offsets, colours = [(point.x, point.y) for point in points], [_colour(point.cluster) for point in points]
    dots = EllipseCollection(diameter, diameter, 0, units="xy", offsets=offsets, offset_transform=axes.transData)
    dots.set(facecolor=colours, alpha=0.85, zorder=2)
    axes.add_collection(dots)
    inches = min(0.6 * _WIDTH, 0.8 * _HEIGHT / cluster_map.height)
    for island in cluster_map.islands:
        axes.add_patch(Circle((island.x, island.y), island.radius, color=_tint(island.cluster), linewidth=0))
        _name_island(axes, island, 2 * island.radius * inches * 72)


def _name_island(axes: Axes, island: Island, width: float) -> None:
    """As much of the label as fits on an island of so many points."""
    size = float(np.clip(width / 13, 6.5, 13))
    letters = int(width / size / 0.62)
    parts = [line for part in island.label.split(", ") for line in textwrap.wrap(part, max(letters, 12))]
    lines = [_shorten(line, max(letters, 8)) for line in parts[: int(np.clip(width / size / 3.2, 1, 3))]]
    box = {"boxstyle": "round,pad=0.35", "facecolor": "white", "edgecolor": "none", "alpha": 0.92}
    axes.text(island.x, island.y, "\n".join(lines), size=size, weight="bold", ha="center", va="center", bbox=box)


def _draw_sizes(axes: Axes, islands: list[Island]) -> None:
    listed, total = sorted(islands, key=lambda island: -island.size)[:_LISTED], sum(island.size for island in islands)
    rows = max(len(listed) + (len(islands) > _LISTED), 8)
    spare, size = (rows - len(listed)) / 2 * (len(islands) <= _LISTED), 11.5 if rows <= 12 else 9
    axes.set(xlim=(0, 1), ylim=(rows - spare, -spare))
    axes.set_axis_off()
    for row, island in enumerate(listed):
        axes.text(0, row + 0.5, _shorten(island.label, int(350 / size)), size=size, va="bottom")
        share = f"{island.size:,} · {island.size / total:.0%}"
        axes.text(1, row + 0.5, share, size=size - 1, va="bottom", ha="right", color=_FAINT)
        axes.barh(
            row + 0.68, [1, island.size / listed[0].size], 0.2, color=[_tint(island.cluster), _colour(island.cluster)]
        )
    if len(islands) > _LISTED:
        axes.text(0, _LISTED + 0.7, f"and {len(islands) - _LISTED} smaller", size=size, color=_FAINT)


def _draw_series(axes: Axes, cluster: Cluster, columns: int) -> None:
    values = [share for share in cluster.by or () if share.value is not None]
    shares, colour = [share.share for share in values], _colour(cluster.cluster)
    axes.plot(shares, color=colour, linewidth=2, marker="o" if len(shares) <= 24 else None, markersize=4)
    axes.fill_between(range(len(shares)), shares, color=_tint(cluster.cluster))
    ticks = range(0, len(values), -(-len(values) // max(2, 12 // columns)))
    axes.set_xticks(ticks, [str(values[tick].value) for tick in ticks])
    axes.yaxis.set(major_formatter=PercentFormatter(1), major_locator=MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.grid(axis="y")


def _draw_bars(axes: Axes, cluster: Cluster, columns: int) -> None:
    values = (cluster.by or [])[: 48 // max(columns, 2)]
    names = ["(none)" if share.value is None else _shorten(str(share.value), 24) for share in values]
    axes.barh(range(len(values)), [share.share for share in values], color=_colour(cluster.cluster), height=0.65)
    axes.set_yticks(range(len(values)), names)
    axes.yaxis.set_inverted(True)
    axes.xaxis.set(major_formatter=PercentFormatter(1), major_locator=MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.grid(axis="x")


@contextmanager
def _style() -> Iterator[None]:
    installed = set(font_manager.get_font_names())
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        matplotlib.rc("font", family=[font for font in _FONTS if font in installed])
        matplotlib.rc("text", color=_INK, parse_math=False, usetex=False)  # A label's dollar signs are text.
        matplotlib.rc("svg", fonttype="none", hashsalt="docindex")
        matplotlib.rc("axes", edgecolor=_RULE, axisbelow=True, ymargin=0.04)
        matplotlib.rc("axes.spines", top=False, right=False)
        matplotlib.rc(("xtick", "ytick"), color=_RULE, labelcolor=_FAINT, labelsize=9)
        matplotlib.rc("grid", color=_RULE)
        yield


def _figure(title: str, subtitle: str) -> Figure:
    figure = Figure((_WIDTH, _HEIGHT), dpi=150, facecolor="white")
    figure.text(0.03, 0.925, title, size=21, weight="bold")
    figure.text(0.03, 0.88, subtitle, size=12, color=_FAINT)
    return figure


def _save(figure: Figure, file_format: str) -> bytes:
    picture = BytesIO()
    figure.savefig(picture, format=file_format, metadata={"Date": None} if file_format == "svg" else None)
    return picture.getvalue()


def _colour(cluster: int) -> str:
    return _COLOURS[cluster % len(_COLOURS)]


def _tint(cluster: int) -> tuple[float, float, float]:
    red, green, blue = (0.88 + 0.12 * part for part in to_rgb(_colour(cluster)))
    return red, green, blue


def _shorten(text: str, letters: int) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= letters else text[: letters - 1].rstrip(", ") + "…"


def _plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
