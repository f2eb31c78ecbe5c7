"""A picture of the map, with the largest clusters' sizes beside it."""

import textwrap

from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from docindex.clusters.notices import shown_mean
from docindex.clusters.plots.drawing import FAINT, HEIGHT, WIDTH, add_titles, colour, ellipsize, largest, tint
from docindex.clusters.results import Cluster, ClusterMap, Clusters, Island
from docindex.phrasing import plural

_LISTED = 20
_LETTER_WIDTH = 0.72
"""Of bold text, as a share of its size."""
_SMALLEST_TEXT, _LARGEST_TEXT = 6, 14


def draw_map(cluster_map: ClusterMap, clusters: Clusters, mean: str | None, scope: str, figure: Figure) -> None:
    """`mean` is the field of which the clusters have their means."""
    filled = [cluster for cluster in clusters.with_other() if cluster.size]
    total, dots = sum(cluster.size for cluster in filled), len(cluster_map.points)
    sample = "" if dots == total else f", in a sample of {dots:,}"
    add_titles(
        figure,
        f"{plural(len(filled) - bool(clusters.other), 'theme')} in {plural(total, 'document')}",
        f"Each dot is a document{sample}. Themes that use similar words lie close together.",
        scope,
    )
    _draw_islands(figure.add_axes((0.03, 0.03, 0.6, 0.8)), cluster_map)
    _draw_sizes(figure.add_axes((0.67, 0.03, 0.3, 0.8)), filled, mean)


def _draw_islands(axes: Axes, cluster_map: ClusterMap) -> None:
    axes.set(xlim=(-0.01, 1.01), ylim=(cluster_map.height + 0.01, -0.01), aspect="equal")
    axes.set_axis_off()
    points, diameter = cluster_map.points, min(2 * cluster_map.dot_radius, 0.032)
    offsets, colours = [(point.x, point.y) for point in points], [colour(point.cluster) for point in points]
    dots = EllipseCollection(diameter, diameter, 0, units="xy", offsets=offsets, offset_transform=axes.transData)
    dots.set(facecolor=colours, zorder=2)
    axes.add_collection(dots)
    scale = 72 * min(0.6 * WIDTH, 0.8 * HEIGHT / cluster_map.height)
    for island in cluster_map.islands:
        axes.add_patch(Circle((island.x, island.y), island.radius, color=tint(island.cluster), linewidth=0))
        _name_island(axes, island, 2 * island.clearing * scale)


def _name_island(axes: Axes, island: Island, width: float) -> None:
    """As much of the label as fits in a clearing so many points wide."""
    lines = [line for part in island.label.split(", ") for line in textwrap.wrap(part, 14)]
    lines = lines[: min(3, max(1, int(width / _SMALLEST_TEXT / 2)))]
    size = min(max(width / (_LETTER_WIDTH * max(8, *map(len, lines))), _SMALLEST_TEXT), _LARGEST_TEXT)
    text = "\n".join(ellipsize(line, max(8, int(2 * width / size))) for line in lines)
    box = {"boxstyle": "round,pad=0.1", "facecolor": tint(island.cluster), "edgecolor": "none"}
    axes.text(island.x, island.y, text, size=size, weight="bold", ha="center", va="center", bbox=box)


def _draw_sizes(axes: Axes, clusters: list[Cluster], mean: str | None) -> None:
    listed, total = largest(clusters, _LISTED), sum(cluster.size for cluster in clusters)
    rows, most = max(len(listed) + (len(clusters) > _LISTED), 8), max(cluster.size for cluster in listed)
    spare, size = (rows - len(listed)) / 2 * (len(clusters) <= _LISTED), 11.5 if rows <= 12 else 9
    width = 1 if mean is None else 0.85
    axes.set(xlim=(0, 1), ylim=(rows - spare, -spare))
    axes.set_axis_off()
    for row, cluster in enumerate(listed):
        axes.text(0, row + 0.5, ellipsize(cluster.label, int(380 / size)), size=size, va="bottom")
        share = f"{cluster.size:,} · {cluster.size / total:.0%}"
        axes.text(1, row + 0.5, share, size=size - 1, va="bottom", ha="right", color=FAINT)
        lengths = [width, width * cluster.size / most]
        axes.barh(row + 0.68, lengths, 0.2, color=[tint(cluster.cluster), colour(cluster.cluster)])
        if mean is not None:
            axes.text(1, row + 0.7, shown_mean(cluster.mean), size=size - 1, weight="bold", va="center", ha="right")
    if mean is not None:
        axes.text(1, 0, f"In bold: mean {ellipsize(mean, 30)}", size=size - 1, va="bottom", ha="right", color=FAINT)
    if len(clusters) > _LISTED:
        axes.text(0, _LISTED + 0.7, f"and {len(clusters) - _LISTED} smaller", size=size, color=FAINT)
