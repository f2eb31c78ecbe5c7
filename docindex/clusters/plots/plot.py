"""`cluster plot`: which picture to draw, and in what format."""

import os
from functools import partial
from pathlib import Path

from docindex.clusters.breakdown import break_down
from docindex.clusters.plots.drawing import Picture, render
from docindex.clusters.plots.map import map_of
from docindex.clusters.plots.map_plot import draw_map
from docindex.clusters.plots.share_plot import draw_shares
from docindex.clusters.stored import StoredClustering
from docindex.errors import InputError

_FORMATS = "png", "svg", "pdf"


def plot(stored: StoredClustering, path: str | os.PathLike[str], by: str | None) -> Picture:
    """The picture, in the format that the ending of `path` asks for."""
    file_format = Path(path).suffix.lower().removeprefix(".")
    if file_format not in _FORMATS:
        raise InputError(f"{path} does not say what kind of picture to draw. End it in .png, .svg or .pdf.")
    if not stored.summary().documents:
        raise InputError(f'The clustering "{stored.row.name}" has no documents left to draw. Fit it again.')
    if by is None:
        return render(partial(draw_map, map_of(stored.snapshot, stored.row.name)), file_format)
    return render(partial(draw_shares, stored.clusters(0), break_down(stored, by)), file_format)
