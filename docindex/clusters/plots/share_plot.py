"""A picture with a panel for each of the largest clusters: its share over time, or of each of a field's values."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from docindex.clusters.breakdown import Breakdown
from docindex.clusters.notices import shown_mean
from docindex.clusters.plots.drawing import FAINT, add_titles, colour, ellipsize, largest, tint
from docindex.clusters.results import Clusters, ClusterShare
from docindex.phrasing import plural

_PANELS = 20
_BARS = 30
"""In all the rows of panels together."""


def draw_shares(breakdown: Breakdown, clusters: Clusters, mean: str | None, scope: str, figure: Figure) -> None:
    """`mean` is the field of which the clusters and their shares have their means."""
    shown = largest(clusters.with_other(), _PANELS)
    columns = math.ceil(math.sqrt(len(shown))) if len(shown) > 3 else len(shown)
    rows = math.ceil(len(shown) / columns)
    figure.set_layout_engine("constrained", rect=(0.025, 0.02, 0.95, 0.79 if scope else 0.82), hspace=0.08, wspace=0.04)
    panels = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for axes, cluster in zip(panels, shown, strict=False):
        average = "" if mean is None else f"mean {shown_mean(cluster.mean)}"
        title = ellipsize(cluster.label, 110 // columns - len(average))
        axes.set_title(title, loc="left", fontsize=12 - columns / 2, fontweight="bold")
        axes.set_title(average, loc="right", fontsize=12 - columns / 2, color=FAINT)
        if breakdown.days:
            note = _draw_series(axes, breakdown, cluster.cluster, ticks=max(2, 12 // columns))
        else:
            note = _draw_bars(axes, breakdown, cluster.cluster, bars=_BARS // rows)
    for index in range(len(shown), len(panels)):
        panels[index].set_visible(False)
        panels[index - columns].tick_params(labelbottom=True)
    themes = len(shown) - bool(clusters.other)
    part = f" The {themes} largest of {len(clusters)} themes." if themes < len(clusters) else ""
    part += "" if mean is None else f" Means are of {mean}."
    caption = breakdown.caption
    add_titles(
        figure, f"Themes by {caption}", f"Each theme's share of the documents for each {caption}.{part}{note}", scope
    )


def _draw_series(axes: Axes, breakdown: Breakdown, cluster: int | None, ticks: int) -> str:
    """Draw a cluster's share over time, to scale, and return a note for the subtitle."""
    days, values = np.array(breakdown.days), breakdown.shares[cluster][: len(breakdown.days)]
    shares, totals = np.array([value.share for value in values]), np.array(breakdown.totals[: len(days)])
    thin = totals < np.median(totals) / 3
    axes.fill_between(days, shares, color=tint(cluster))
    axes.plot(days, shares, color=colour(cluster), linewidth=2, marker="o" if len(days) <= 30 else None, markersize=4)
    axes.plot(days[thin], shares[thin], "o", color=colour(cluster), markerfacecolor="white", markersize=6)
    named = _spaced(days, ticks)
    axes.set_xticks(days[named], [str(values[index].value)[:10] for index in named.tolist()])
    axes.yaxis.set(major_formatter=PercentFormatter(1, decimals=0), major_locator=MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.grid(axis="y")
    return " Hollow points rest on few documents." * bool(thin.any())


def _draw_bars(axes: Axes, breakdown: Breakdown, cluster: int | None, bars: int) -> str:
    """Draw a cluster's share of each of the first values, and return a note for the subtitle."""
    values = breakdown.shares[cluster][:bars]
    names = ["(none)" if value.value is None else ellipsize(str(value.value), 24) for value in values]
    drawn = axes.barh(range(len(values)), [value.share for value in values], color=colour(cluster), height=0.65)
    axes.bar_label(drawn, list(map(_bar_label, values)), padding=3, size=9, color=FAINT)
    axes.set_yticks(range(len(values)), names)
    axes.set(
        ylim=(len(values) - 0.4, -0.6), xmargin=0.15 if all(value.mean is None for value in values) else 0.5, xticks=[]
    )
    axes.spines.bottom.set_visible(False)
    left_out = len(breakdown.totals) - len(values)
    return f" Left out: {plural(left_out, 'more value')}." * bool(left_out)


def _bar_label(value: ClusterShare) -> str:
    return f"{value.share:.0%}" + ("" if value.mean is None else f" · mean {shown_mean(value.mean)}")


def _spaced(days: np.ndarray, most: int) -> np.ndarray:
    """The indices of up to `most` of the sorted days, far enough apart for their labels."""
    gap, indices = (days[-1] - days[0]) / (most - 1), [0]
    for index, day in enumerate(days):
        if index and day - days[indices[-1]] >= gap:
            indices.append(index)
    return np.array(indices)
