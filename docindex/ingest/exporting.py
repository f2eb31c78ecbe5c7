"""`export`: stored documents as the lines that `add` restores."""

import os
from typing import IO

import msgspec
import numpy as np

from docindex.arrays import Mask
from docindex.documents import Document
from docindex.engine.snapshot import Snapshot
from docindex.formats.exports import export_line, replacing


def export(snapshot: Snapshot, chosen: Mask, file: str | os.PathLike[str] | IO[bytes]) -> int:
    """Write the documents in the chosen slots, and return their number."""
    slots, decode = np.flatnonzero(chosen), msgspec.json.decode
    with replacing(file, snapshot.session.database.path) as stream:
        for rows in snapshot.row_batches(slots, text=True):
            documents = (
                Document(row.id, row.text, row.title, decode(row.fields), row.source, row.link) for row in rows
            )
            stream.write(b"".join(map(export_line, documents)))
    return len(slots)
