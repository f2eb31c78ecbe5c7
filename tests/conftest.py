"""A test that asks for `index`, `open_index` or `location` runs once on SQLite and once on a real Postgres."""

import itertools
import json
import os
from math import inf
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, settings

from docindex import Index
from docindex.cli.app import run
from docindex.segments import kernels
from tests.servers import Postgres

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

_serial = itertools.count()


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def backend(request):
    return request.param


@pytest.fixture
def new_location(backend, request, tmp_path_factory):
    """Gives a new place for an index at each call."""

    def new(kind=backend):
        if kind == "sqlite":
            return str(tmp_path_factory.mktemp("index") / "docindex.db")
        return f"{request.getfixturevalue('postgres').url}?schema=test_{next(_serial)}"

    return new


@pytest.fixture
def location(new_location):
    return new_location()


@pytest.fixture
def open_index(new_location):
    """Opens or creates an index, at a new place unless one is given. Each is checked when the test ends."""
    opened = []

    def open_(location=None, **options):
        location = location or new_location()
        opened.append((location, Index(location, create=True, **options)))
        return opened[-1][1]

    yield open_
    for _, index in opened:
        index.close()
    for location in {location for location, _ in opened} - {":memory:"}:
        with Index(location) as index:
            assert index.check().problems == []


@pytest.fixture
def index(open_index, location):
    """An empty index at `location`."""
    return open_index(location)


@pytest.fixture(scope="session")
def data():
    """The folder of public test collections."""
    if not os.environ.get("DOCINDEX_DATA"):
        pytest.skip("DOCINDEX_DATA is not set")
    return Path(os.environ["DOCINDEX_DATA"])


@pytest.fixture(scope="module", params=[inf, -1], ids=["uncompiled", "compiled"])
def either_way(request):
    """Runs a test with every kernel as Python, which checks its indices, and again as machine code."""
    with patch.object(kernels, "UNCOMPILED_STEPS", request.param):
        yield


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / ".state"))
    monkeypatch.delenv("DOCINDEX_DB", raising=False)
    monkeypatch.delenv("DOCINDEX_DEBUG", raising=False)


@pytest.fixture
def command(capsys, in_empty_folder):
    """Runs a command on the index in the current folder."""
    return lambda *arguments: Outcome(run(list(map(str, arguments))), *capsys.readouterr())


@pytest.fixture
def docindex(command, index, location):
    """Runs a command on `index`."""
    return lambda *arguments: command("--db", location, *arguments)
