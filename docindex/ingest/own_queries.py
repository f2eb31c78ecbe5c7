"""The queries that this user has added, recorded outside the index because anyone who writes to it can change it."""

import hashlib
import json
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from docindex.store.database import Database


class OwnQuery(NamedTuple):
    sql: str
    address: str
    """The path or URL of its database, without any password."""


def own_query(index: Database, source: str) -> OwnQuery | None:
    try:
        return OwnQuery(**json.loads(_file(index, source).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def record_own_query(index: Database, source: str, query: OwnQuery) -> None:
    """Only this user can read the file, and it is replaced whole."""
    file = _file(index, source)
    file.parent.mkdir(0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=file.parent, delete=False) as draft:
        json.dump(query._asdict(), draft)
    os.replace(draft.name, file)


def forget_own_query(index: Database, source: str) -> None:
    with suppress(OSError):
        _file(index, source).unlink()


def _file(index: Database, source: str) -> Path:
    """It is for one index, so that a query which feeds a private index cannot be made to feed a shared one."""
    from platformdirs import user_state_path

    name = hashlib.sha256(json.dumps([index.path or index.name, source]).encode()).hexdigest()
    return user_state_path("docindex", appauthor=False) / "queries" / f"{name}.json"
