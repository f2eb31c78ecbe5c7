"""From a path or URL to the database it names."""

import os
import re

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from docindex.errors import InputError
from docindex.store.database import Database

Location = str | os.PathLike[str]

# Also what was surely meant as a URL, and so may hold a password that must not become a file's name.
_LIKE_A_URL = re.compile(r"\s*([a-z][\w+.:-]+://|postgres(ql)?[:+]|(host|dbname|user|password)=)", re.IGNORECASE)
_SEVERAL_HOSTS = re.compile(r"^(\w[\w+]*://(?:[^@/]*@)?)([^@/?,]+(?:,[^@/?,]+)+)(/[^@?]*)?(?:\?|$)")
_HOST_AND_PORT = re.compile(r"\[?(.*?)\]?(?::(\d+))?")
_EXPECTED = "Give a file's path, or a URL such as postgresql://user@host/database, with special characters %-encoded."


def database_at(location: Location) -> Database:
    """The database at a path or URL. Nothing is opened or created yet."""
    if isinstance(parsed := parse_location(location, "The index's"), str):
        from docindex.store.sqlite import Sqlite

        return Sqlite(parsed)
    from docindex.store.postgres import Postgres

    return Postgres(parsed)


def parse_location(location: Location, whose: str) -> str | URL:
    """The path of a SQLite file, or the URL of a Postgres database. `whose` starts an error's message."""
    text = os.fspath(location)
    if not text.strip():
        raise InputError(f"{whose} location is empty. {_EXPECTED}")
    if not _LIKE_A_URL.match(text):
        return text
    url = _parse(text.strip(), whose)
    backend = url.get_backend_name().lower()
    if backend in ("postgres", "postgresql"):
        return url
    if backend != "sqlite":
        raise InputError(f"docindex works with SQLite and Postgres, not {backend}. {_EXPECTED}")
    if url.host or url.query:
        raise InputError("A SQLite URL is sqlite:///relative/path or sqlite:////absolute/path, with no options.")
    return url.database or ":memory:"


def _parse(text: str, whose: str) -> URL:
    """The errors repeat nothing of the URL, since there is no telling which part of a broken one is the password."""
    try:
        url = make_url(_SEVERAL_HOSTS.sub(_hosts_as_parameters, text))
    except (ArgumentError, ValueError):
        url = None
    if url is None or (url.host and "@" in f"{url.host}{url.database}"):
        raise InputError(f"{whose} URL cannot be read. {_EXPECTED}")
    return url


def _hosts_as_parameters(url: re.Match[str]) -> str:
    """libpq takes `a:5432,b:5433` instead of one host, and SQLAlchemy reads that only from parameters."""
    parsed = [match.groups("") for one in url[2].split(",") if (match := _HOST_AND_PORT.fullmatch(one))]
    hosts, ports = map(",".join, zip(*parsed, strict=True))
    if ":" in hosts and "[" not in url[2]:
        raise ValueError("a port is not a number")
    return f"{url[1]}{url[3] or '/'}?host={hosts}&port={ports}&"
