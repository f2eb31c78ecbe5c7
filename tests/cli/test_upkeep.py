import io
import sqlite3
from pathlib import Path

from docindex import Document, Index


def test_init_makes_an_index_with_its_settings_once(command, location):
    Path("stop.txt").write_text("# Ours\r\nHäuser\r\n\r\n")
    assert command("init", "--db", location, "--language", "german", "--stop-words", "stop.txt").out.endswith(
        "for german\n"
    )
    with Index(location) as index:
        index.add(Document("a", "Häuser und Katzen"))
        assert [term.stem for term in index.terms()] == ["katz", "und"]
    again = command("init", "--db", location)
    assert (again.status, "already" in again.err) == (2, True)


def test_remove_names_the_index_and_removes_all_or_nothing(filled, index):
    assert filled("remove", "a.md", "--dry-run").out == f"Would remove 1 document from {index.name}\n"
    assert filled("remove", "a.md", "nope").status == filled("remove").status == 2
    assert len(index) == 4
    assert filled("remove", "c.md", "--source", "notes", "--json").json["removed"] == 1
    assert filled("remove", "--source", "reviews").out == f"Removed 3 documents from {index.name}\n"


def test_removing_much_needs_a_yes(docindex, index):
    index.add(Document(str(n), "tea") for n in range(21))
    refused = docindex("remove", "--source", "default")
    assert (refused.status, "--yes" in refused.err, len(index)) == (2, True, 21)
    assert (docindex("remove", "--source", "default", "--yes").status, len(index)) == (0, 0)


def test_upkeep_keeps_the_answers(filled, index, new_location):
    filled("remove", "notes/c.md")
    before = filled("query", "battery", "--json").json
    for name in "optimize", "reindex", "upgrade", "check":
        outcome = filled(name)
        assert (outcome.status, index.name in outcome.out) == (0, True)
        assert isinstance(filled(name, "--json").json, dict)
    copy = new_location("sqlite")
    assert filled("copy", copy).out == f"Copied 3 documents to {copy}\n"
    assert filled("copy", copy).status == 2
    assert (
        filled("query", "battery", "--json").json == filled("query", "battery", "--json", "--db", copy).json == before
    )


def test_reindex_changes_the_settings(filled):
    assert filled("query", "batteries", "--ids").out
    assert filled("reindex", "--analyzer", "plain").out.endswith("with the plain analyzer\n")
    assert not filled("query", "batteries", "--ids").out


def test_check_exits_with_1_on_damage(command):
    with Index("docindex.db", create=True) as index:
        index.add(Document("a", "tea"))
    connection = sqlite3.connect("docindex.db", isolation_level=None)
    connection.execute("UPDATE documents SET text = 'coffee'")
    connection.close()
    damaged = command("check", "--json")
    assert (damaged.status, damaged.json["ok"], bool(damaged.json["problems"])) == (1, False, True)
    assert (command("reindex").status, command("check").status) == (0, 0)


def test_a_terminal_is_asked_before_much_is_removed(command, monkeypatch):
    with Index("docindex.db", create=True) as index:
        index.add(Document(str(n), "tea") for n in range(21))
        monkeypatch.setattr("sys.stderr.isatty", lambda: True)
        for typed, status, left in ("n\n", 2, 21), ("", 2, 21), ("y\n", 0, 0):
            monkeypatch.setattr("sys.stdin", io.StringIO(typed))
            monkeypatch.setattr("sys.stdin.isatty", lambda: True)
            outcome = command("remove", "--source", "default")
            assert (outcome.status, len(index)) == (status, left)
            assert "21 of the 21" in outcome.err


def test_reindex_says_that_stop_words_replace_the_list_and_how_to_add_to_it(docindex, index):
    index.add(Document("a", "the acme kettle"))
    Path("stop.txt").write_text("acme\n")
    assert docindex("reindex", "--add-stop-words", "stop.txt").status == 0
    assert [term.term for term in index.terms()] == ["kettle"]
    said = docindex("reindex", "--stop-words", "stop.txt").err
    assert "replace the language's own" in said and "--add-stop-words" in said
    assert [term.term for term in index.terms()] == ["kettle", "the"]
