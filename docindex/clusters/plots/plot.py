"""`cluster plot`: which picture to draw, and in what format."""

import os
from functools import partial
from pathlib import Path

from docindex.clusters.breakdown import break_down
from docindex.clusters.plots.drawing import render
from docindex.clusters.plots.map import map_of
from docindex.clusters.plots.map_plot import draw_map
from docindex.clusters.plots.share_plot import draw_shares
from docindex.clusters.stored import StoredClustering
from docindex.errors import InputError

_FORMATS = "png", "svg", "pdf"


def plot(stored: StoredClustering, path: str | os.PathLike[str], by: str | None) -> str:
    """Write the picture, and return the characters that no installed font could draw."""
    file_format = Path(path).suffix.lower().removeprefix(".")
    if file_format not in _FORMATS:
        raise InputError(f"{path} does not say what kind of picture to draw. End it in .png, .svg or .pdf.")
    if not stored.summary().documents:
        raise InputError(f'The clustering "{stored.row.name}" has no documents left to draw. Fit it again.')
    if by is None:
        picture = render(partial(draw_map, map_of(stored.snapshot, stored.row.name)), file_format)
    else:
        picture = render(partial(draw_shares, stored.clusters(0), break_down(stored, by)), file_format)
    try:
        Path(path).write_bytes(picture.data)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    return picture.missing
