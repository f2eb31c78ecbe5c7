"""Which index a command works on."""

import os
from pathlib import Path
from typing import Any

from docindex.cli.terminal import notice
from docindex.errors import InputError, NoIndexError
from docindex.index import Index

DEFAULT_NAME = "docindex.db"


def open_index(db: str | None, *, create: bool = False, **settings: Any) -> Index:
    return Index(locate(db, create=create), create=create, on_wait=notice, **settings)


def locate(db: str | None, *, create: bool = False) -> str:
    """The index that was named, else the nearest in this folder or above, else with `create` a new one here."""
    if (named := named_location(db)) is not None:
        return named
    here = Path.cwd()
    for folder in (here, *here.parents):
        if os.path.lexists(folder / DEFAULT_NAME):
            return os.path.relpath(folder / DEFAULT_NAME)
    if create:
        return DEFAULT_NAME
    raise NoIndexError(
        f"There is no {DEFAULT_NAME} in this folder or above. Make one with `docindex add PATH`, or name one with --db."
    )


def named_location(db: str | None) -> str | None:
    """An empty name is usually a secret that was not set, and must not send the work to some other index."""
    named = os.environ.get("DOCINDEX_DB") if db is None else db
    if named is not None and not named.strip():
        what = "DOCINDEX_DB is set but empty. Unset it, or give" if db is None else "--db is empty. Give"
        raise InputError(f"{what} it a path or a URL.")
    return named
