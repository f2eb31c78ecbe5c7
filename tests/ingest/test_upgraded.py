"""What the first release stored has origins after an upgrade, as far as they can be known."""

import os
from contextlib import closing

import pytest

from docindex import upgrade
from tests.formats.mailing import mbox, message
from tests.ingest.files import counts, found, jsonl, numbered, texts, write
from tests.ingest.test_origins import KEY
from tests.store.saved.releases import FIRST_RELEASE, Release, check_out

OPEN = numbered("the printer jams, ticket", 4)
FILES = {
    "d/a#1!.txt": "oak",
    "d/é/l#g.jsonl": jsonl({"1#": "elm", "2": "ash"}),
    "d/id_rsa": KEY,
    "copy/d/theirs.txt": "fir",
    "jan/export.jsonl": jsonl(OPEN),
    "feb/export.jsonl": jsonl({"feb": "yew"}),
    "w2.jsonl": jsonl({"0": OPEN["0"] + " closed"}),
    "t.jsonl": jsonl({"1": "box", "2": "bay", "3": "pine"}),
    "page.csv": "id,text\n1,<p>Caf&eacute;</p>\n",
    "hashed.csv": "text\nGreat\nGreat\n",
}
BUILD = """
index.add_paths(["d", "t.jsonl", "page.csv"])
index.add_paths("copy/d", source="d")
index.add_paths(["jan/export.jsonl", "feb/export.jsonl", "w2.jsonl"], source="r")
index.add_paths("hashed.csv", fields={"week": 1})
index.add_records([{"id": "own", "text": "larch"}, {"id": "1", "text": "box hedge"}], source="t")
index.remove([("t", "3")])
index.close()
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    if not check_out(FIRST_RELEASE, folder := tmp_path_factory.mktemp("release")):
        pytest.skip("git's history lacks the first release")
    with closing(Release(folder)) as release:
        yield release


@pytest.fixture
def upgraded(release, location, open_index):
    write(FILES)
    assert release(f"import os\nos.chdir({os.getcwd()!r})\nindex = Index({location!r}, create=True){BUILD}") is None
    upgrade(location)
    return open_index(location)


def test_a_sync_removes_only_secrets_and_learns_the_origins(upgraded):
    before = texts(upgraded)
    assert (before.pop("d/id_rsa"), upgraded.show("t/2").origin) == (KEY, None)
    assert [upgraded.sync().removed, upgraded.sync().removed, texts(upgraded)] == [1, 0, before]
    origins = [upgraded.show(name).origin for name in ("t/2", "t/own", "r/1", "r/feb", "d/é/l#g.jsonl#1#")]
    assert origins == ["t.jsonl#2", None, "export.jsonl#1", None, "é/l#g.jsonl#1#"]
    write({"t.jsonl": FILES["t.jsonl"] + jsonl({"4": "lime"})})
    os.remove("d/é/l#g.jsonl")
    upgraded.sync()
    assert [found(upgraded, word) for word in ("hedge", "lime", "elm")] == [["t/1"], ["t/4"], []]


def test_an_edited_file_does_not_undo_a_later_one(upgraded):
    write({"jan/export.jsonl": jsonl(OPEN | {"1": OPEN["1"] + " urgent"})})
    upgraded.sync()
    assert (found(upgraded, "closed"), found(upgraded, "urgent")) == (["r/0"], ["r/1"])


def test_unknown_records_keep_their_ids_and_go_only_on_confirmation(upgraded):
    assert counts(upgraded.add_paths("hashed.csv", fields={"week": 1})) == (0, 0, 2, 0)
    assert upgraded.sync(["jan/export.jsonl", "t.jsonl"]).removed == 0
    assert upgraded.sync("w2.jsonl", source="r", confirm=True).removed == 0
    assert (upgraded.sync("t.jsonl", confirm=True).removed, found(upgraded, "larch")) == (1, [])


def test_a_record_that_is_now_read_in_another_way_is_replaced_on_confirmation(upgraded):
    upgraded.sync()
    assert any("`sync FILE --yes`" in note for note in upgraded.sync("page.csv").notes)
    assert (found(upgraded, "café"), upgraded.sync("page.csv", confirm=True).updated) == ([], 1)
    assert (upgraded.show("page/1").text, upgraded.show("page/1").origin) == ("Café", "page.csv#1")
    upgraded.sync("jan/export.jsonl", source="r", confirm=True)
    assert found(upgraded, "closed") == ["r/0"]


def test_raw_mailboxes_are_replaced_by_their_messages(release, location, open_index):
    messages = {f"d/m/cur/{number}:2,S": message(f"w{number}") for number in range(25)}
    write({"d/box": mbox("oak", "elm"), **messages})
    assert (
        release(f"index = Index({location!r}, create=True)\nindex.add_paths({os.path.abspath('d')!r})\nindex.close()")
        is None
    )
    upgrade(location)
    index = open_index(location)
    assert counts(index.sync()) == (27, 0, 0, 26)
    assert found(index, "oak") == ["d/box#oak@example.org"]
