import json
from typing import NamedTuple

import pytest

from docindex.cli.app import run


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DOCINDEX_DB", raising=False)
    monkeypatch.delenv("DOCINDEX_DEBUG", raising=False)


@pytest.fixture
def command(capsys):
    """Runs a command on the index in the current folder."""
    return lambda *arguments: Outcome(run(list(map(str, arguments))), *capsys.readouterr())


@pytest.fixture
def docindex(command, index, location):
    """Runs a command on `index`."""
    return lambda *arguments: command("--db", location, *arguments)
