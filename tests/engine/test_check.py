"""Each kind of damage that `check` claims to find is planted, found, and where the text is intact, repaired."""

import json
import sqlite3
from contextlib import closing

import pytest

from docindex import DamagedIndexError, Document, Index
from tests.sql import execute

FIRST = "segment_id = (SELECT min(id) FROM segments)"


def column(name, like):
    other = f"SELECT data FROM segment_columns WHERE name = '{like}' AND {FIRST}"
    return f"UPDATE segment_columns SET data = ({other}) WHERE name = '{name}' AND {FIRST}"


REPAIRABLE = {
    "other words": ("UPDATE documents SET text = 'grey owl wakes' WHERE id = '1'", "postings that do not agree"),
    "other positions": ("UPDATE documents SET text = 'owl grey sleeps' WHERE id = '1'", "postings that do not agree"),
    "other title": ("UPDATE documents SET title = 'new' WHERE id = '1'", "postings that do not agree"),
    "other fields": ("""UPDATE documents SET fields = '{"n": 9}' WHERE id = '1'""", "postings that do not agree"),
    "other id": ("UPDATE documents SET id = 'one' WHERE id = '1'", "ids that do not agree"),
    "other source": ("UPDATE documents SET source_id = 2 WHERE id = '1'", "sources that do not agree"),
    "wrong lengths": (column("lengths", like="lengths_with_stop_words"), "norms or lengths"),
    "wrong passage norms": (column("passage_norms", like="passage_norms_with_stop_words"), "passages that do not"),
    "wrong passage starts": (column("passage_starts", like="lengths"), "passages that do not"),
    "other outline": ("""INSERT INTO outlines VALUES (2, '{"file_name": "yak.md"}')""", "postings that do not agree"),
    "lost row": ("DELETE FROM documents WHERE id = '1'", "postings but no row"),
    "lost segment": ("DELETE FROM segments WHERE id = (SELECT max(id) FROM segments)", "in no segment"),
    "lost postings": (f"DELETE FROM postings WHERE {FIRST}", "size is not that of its blocks"),
    "lost column": (f"DELETE FROM segment_columns WHERE name = 'norms' AND {FIRST}", "lacks a column"),
    "stray column": ("INSERT INTO segment_columns VALUES (99, 'norms', '')", "belong to no segment"),
    "lost term": ("DELETE FROM terms WHERE term = 'owl'", '"owl"'),
    "stray term": ("INSERT INTO terms VALUES ('yak', 'yak')", "terms with no postings"),
    "wrong block key": ("UPDATE postings SET last_term = last_term || 'z'", "terms out of order"),
    "cut array": ("UPDATE postings SET position_gaps = substr(position_gaps, 1, 3)", "cannot be decoded"),
    "empty array": ("UPDATE postings SET document_gaps = substr(document_gaps, 1, 0)", "cannot be decoded"),
    "wrong count of removed": ("UPDATE segments SET dead_count = dead_count + 1", "wrong list of removed"),
    "wrong last number": ("UPDATE segments SET last_number = last_number + 1", "wrong last number"),
    "counter gone back": ("UPDATE state SET next_number = 2", "past the counter"),
}


@pytest.fixture
def sound(location, fill):
    with Index(location, create=True) as index:
        assert fill(index).check().ok
        index.query("owl")  # What an open index remembers must not hide damage.
        yield index


@pytest.mark.parametrize("damage", REPAIRABLE)
def test_damage_is_found_and_reindex_repairs_it(sound, location, damage):
    statement, report = REPAIRABLE[damage]
    execute(location, statement)
    checkup = sound.check()
    assert not checkup.ok and report in "\n".join(checkup.problems)

    sound.reindex()
    sound.add(Document("new", "barn owl"))
    assert sound.check().problems == []
    assert {hit.id for hit in sound.query("+owl")} == {d.id for d in sound.list(full=True) if "owl" in d.text}


def test_a_lost_source_is_found(sound, location):
    execute(location, "DELETE FROM sources WHERE name = 'wild'")
    assert "sources that do not agree" in sound.check().problems[0]


def test_an_index_without_its_state_says_so(sound, location):
    execute(location, "DELETE FROM state")
    with pytest.raises(DamagedIndexError, match="Restore a copy"):
        Index(location)


@pytest.mark.parametrize("name", ["postings", "documents", "terms", "segment_columns"])
def test_an_overwritten_page_of_the_file_is_found(tmp_path, fill, name):
    path = tmp_path / "docindex.db"
    with Index(path, create=True) as index:
        fill(index)
    with closing(sqlite3.connect(path)) as connection:
        [(size,)] = connection.execute("PRAGMA page_size")
        [(page,)] = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [name])
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    with Index(path) as index:
        assert not index.check().ok


def test_the_command_reports_a_file_too_damaged_to_open_as_damage(command, tmp_path, fill):
    with Index(path := tmp_path / "cut.db", create=True) as index:
        fill(index)
    path.write_bytes(path.read_bytes()[:100_000])
    status, out, _ = command("check", "--json", "--db", str(path))
    assert status == 1 and "Restore it" in json.loads(out)["problems"][0]
