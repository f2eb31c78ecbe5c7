"""`cluster plot`: which picture to draw, and in what format."""

import os
from functools import partial
from pathlib import Path

from docindex.clusters.breakdown import break_down, list_clusters, numbers_by_slot
from docindex.clusters.notices import shown_filters
from docindex.clusters.plots.drawing import Picture, render
from docindex.clusters.plots.map import map_of
from docindex.clusters.plots.map_plot import draw_map
from docindex.clusters.plots.share_plot import draw_shares
from docindex.clusters.stored import StoredClustering
from docindex.errors import InputError

_FORMATS = "png", "svg", "pdf"


def plot(stored: StoredClustering, path: str | os.PathLike[str], by: str | None, mean: str | None) -> Picture:
    """The picture, in the format that the ending of `path` asks for."""
    file_format = Path(path).suffix.lower().removeprefix(".")
    if file_format not in _FORMATS:
        raise InputError(f"{path} does not say what kind of picture to draw. End it in .png, .svg or .pdf.")
    clusters, filters = list_clusters(stored, 0, None, mean), stored.filters
    if not any(cluster.size for cluster in clusters.with_other()):
        if not filters.pass_all:
            raise InputError("No document of the clustering passes the filters, so there is nothing to draw.")
        raise InputError(f'The clustering "{stored.row.name}" has no documents left to draw. Fit it again.')
    scope = f"Only {text}." if (text := shown_filters(filters)) else ""
    if by is None:
        drawn = map_of(stored.snapshot, stored.row.name, filters)
        return render(partial(draw_map, drawn, clusters, mean, scope), file_format)
    breakdown = break_down(stored, by, None if mean is None else numbers_by_slot(stored, mean))
    return render(partial(draw_shares, breakdown, clusters, mean, scope), file_format)
