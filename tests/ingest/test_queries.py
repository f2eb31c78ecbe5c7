"""An application's table, in a database of the same kind as the index's, is kept searchable."""

import itertools
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from docindex import ConfirmationError, Index, InputError, NotFoundError
from tests.ingest.files import counts, found, numbered, piped, rows, texts, write

QUERY = "SELECT id, body FROM tickets WHERE body NOT LIKE '%:spam%';"
_serial = itertools.count()


class Application:
    def __init__(self, location):
        self.location = location

    def run(self, sql):
        if "://" not in self.location:
            with closing(sqlite3.connect(self.location, timeout=0)) as connection:
                return connection.executescript(sql)
        url, _, schema = self.location.partition("?schema=")
        with psycopg.connect(url) as connection:
            return connection.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}; SET search_path = {schema}; {sql}")

    def fill(self, count):
        values = ", ".join(f"({number}, 'kettle {number}')" for number in range(1, count + 1))
        self.run(f"CREATE TABLE tickets (id integer PRIMARY KEY, body text); INSERT INTO tickets VALUES {values}")
        return self


@pytest.fixture
def app(new_location):
    return Application(new_location()).fill(4)


@pytest.fixture
def add(index, app):
    return lambda sql=QUERY, **options: index.add_sql(sql, app.location, source="t", **options)


@pytest.fixture
def memory(open_index):
    """For what does not depend on the index's database."""
    return open_index(":memory:")


def on(name):
    return pytest.mark.parametrize("backend", [name])


def test_sync_follows_inserts_updates_and_deletes(docindex, index, app):
    assert docindex("add", "--sql", QUERY, "--from", app.location, "--source", "t").status == 0
    app.run("INSERT INTO tickets VALUES (5, 'lamp'); UPDATE tickets SET body = 'kettle lid' WHERE id = 2")
    app.run("DELETE FROM tickets WHERE id = 3")
    assert docindex("sync").out.endswith("1 updated, 1 removed, 2 unchanged\n")
    assert texts(index) == {"t/1": "kettle 1", "t/2": "kettle lid", "t/4": "kettle 4", "t/5": "lamp"}
    assert index.show("t/1").origin == "query"
    assert QUERY in docindex("sources").out


def test_an_unchanged_sync_compares_no_document_and_writes_nothing(index, add, monkeypatch):
    add()
    with monkeypatch.context() as patch:
        patch.setattr("docindex.ingest.review.stored_rows", None)
        patch.setattr("docindex.engine.access.SharedAccess.writing", None)
        assert counts(index.sync()) == counts(index.sync(source="t")) == (0, 0, 4, 0)
    assert "will return" in index.remove("t/1").notes[0]
    assert counts(index.sync()) == (1, 0, 3, 0)
    assert counts(index.sync(fields={"team": "red"})) == (0, 4, 0, 0)


@on("sqlite")
def test_add_removes_nothing_and_leaves_that_to_sync(index, app, add):
    add()
    app.run("UPDATE tickets SET id = 5 WHERE id = 1")
    assert (counts(add()), counts(index.sync())) == ((1, 0, 3, 0), (0, 0, 4, 1))


@pytest.mark.parametrize("change", ["DELETE FROM tickets", "DROP TABLE tickets"])
def test_a_query_that_fails_or_gives_nothing_removes_nothing(docindex, index, app, add, change):
    add()
    app.run(change)
    outcome = docindex("sync", "--yes")
    assert (outcome.status, len(index)) == (2 if "DROP" in change else 0, 4)
    assert ("tickets" if "DROP" in change else "nothing was removed") in outcome.err


def test_a_query_that_fails_half_way_changes_nothing(index, new_location):
    app = Application(new_location()).fill(200)
    overflows_at_1000 = "abs(-9223372036854775807 - id / 1000)"
    index.add_sql(f"SELECT id, body, {overflows_at_1000} > 0 AS ok FROM tickets", app.location, source="t")
    app.run("DELETE FROM tickets WHERE id = 1; INSERT INTO tickets VALUES (201, 'new'), (1000, 'fatal')")
    with pytest.raises(InputError, match=r"overflow|out of range"):
        index.sync(confirm=True)
    assert (len(index), found(index, "new")) == (200, [])


@on("sqlite")
def test_a_failing_query_does_not_stop_other_sources(index, app, add):
    write({"notes/a.txt": "owl"})
    index.add_paths("notes"), add(), app.run("DROP TABLE tickets"), write({"notes/b.txt": "fig"})
    report = index.sync()
    assert (counts(report), len(report.failed), len(index)) == ((1, 0, 1, 0), 1, 6)


@on("sqlite")
def test_losing_most_rows_needs_confirmation(index, new_location):
    app = Application(new_location()).fill(40)
    index.add_sql(QUERY, app.location, source="t")
    app.run("DELETE FROM tickets WHERE id > 5")
    with pytest.raises(ConfirmationError, match="remove 35 of the 40"):
        index.sync()
    assert (index.sync(dry_run=True).removed, len(index), index.sync(confirm=True).removed) == (35, 40, 35)


@on("sqlite")
def test_a_new_query_that_lacks_most_of_the_last_ones_rows_needs_confirmation(index, add):
    add()
    assert "sync will remove" in add("SELECT 9 AS id, 'lamp' AS body").notes[-1]
    with pytest.raises(ConfirmationError, match="another query"):
        index.sync()
    index.sync(confirm=True)
    assert texts(index) == {"t/9": "lamp"}


def test_a_query_can_only_read(index, app, add):
    for sql in [
        "DELETE FROM tickets RETURNING id, body",
        "WITH gone AS (DELETE FROM tickets RETURNING *) SELECT * FROM gone",
        "SELECT 1 AS text; COMMIT; DELETE FROM tickets",
        "SELECT lo_create(0)::text AS text FROM tickets FOR UPDATE",
        "ATTACH 'made.db' AS made",
        "VACUUM INTO 'made.db'",
    ]:
        with pytest.raises(InputError):
            add(sql)
    assert (index.sources(), Path("made.db").exists(), add().added) == ([], False, 4)


@on("sqlite")
def test_the_application_can_write_while_its_rows_are_indexed(index, app, add):
    add(progress=lambda *_: app.run("DELETE FROM tickets WHERE id = 4"))
    assert (len(index), index.sync().removed) == (4, 1)


def test_the_table_may_be_in_the_indexs_own_database(index, location):
    app = Application(location).fill(4)
    index.add_sql(QUERY, location, source="t")
    app.run("DELETE FROM tickets WHERE id = 1")
    with index.transaction() as writer:
        assert counts(writer.sync()) == (0, 0, 3, 1)


@on("sqlite")
def test_a_table_that_starts_empty_is_followed(index, app, add):
    add("SELECT * FROM tickets WHERE id > 4")
    app.run("INSERT INTO tickets VALUES (5, 'lamp')")
    assert index.sync().added == 1


@on("sqlite")
def test_no_one_else_runs_the_query(index, app, add, monkeypatch, tmp_path):
    add(), app.run("DELETE FROM tickets WHERE id = 1")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "teammate"))
    assert "left alone" in index.sync(take_over=True, confirm=True).notes[0]
    with pytest.raises(NotFoundError, match="--sql"):
        index.sync(source="t")
    assert "--take-over" in add("SELECT 9 AS id, 'lamp' AS body").notes[-1]
    assert (index.sources()[0].place["query"], len(index)) == (QUERY, 5)
    assert index.sync_sql(QUERY, app.location, source="t").removed == 2
    assert counts(index.sync()) == (0, 0, 3, 0)


@on("sqlite")
def test_a_query_that_was_changed_or_put_in_the_index_is_not_run(index, location, add, open_index, new_location):
    add()
    place, other = index.sources()[0].place, open_index(elsewhere := new_location())
    other.add_records(["x"], source="t")
    Application(elsewhere).run(f"UPDATE sources SET place = {quoted(place)}")
    Application(location).run(f"UPDATE sources SET place = {quoted(place | {'query': 'SELECT 9 AS text'})}")
    assert counts(index.sync()) == counts(other.sync()) == (0, 0, 0, 0)
    index.remove(source="t"), index.add_records(["x"], source="t")
    Application(location).run(f"UPDATE sources SET place = {quoted(place)}")
    assert counts(index.sync()) == (0, 0, 0, 0)


def quoted(place):
    return "'{}'".format(json.dumps(place).replace("'", "''"))


@on("postgres")
@pytest.mark.parametrize("form", ["{role}:s3cret@{rest}", "{role}@{rest}&password=s3cret&sslpassword=s3cret"])
def test_no_password_is_stored_or_printed(command, app, monkeypatch, form):
    role, schema = f"reader_{next(_serial)}", app.location.rpartition("=")[2]
    app.run(f"CREATE ROLE {role} LOGIN PASSWORD 's3cret' IN ROLE pg_read_all_data")
    url = "postgresql://" + form.format(role=role, rest=app.location.partition("@")[2])
    outcomes = [command("add", "--sql", sql, "--from", url, "--source", "t") for sql in ("SELECT nothing", QUERY)]
    outcomes += [command("sync"), command("sources", "--json")]
    monkeypatch.setenv("PGPASSWORD", "s3cret")
    outcomes.append(command("sync"))
    assert [outcome.status for outcome in outcomes] == [2, 0, 2, 0, 0]
    assert "PGPASSWORD" in outcomes[1].err and schema in outcomes[3].out and "s3cret" not in str(outcomes)
    assert not any(b"s3cret" in file.read_bytes() for file in Path().rglob("*") if file.is_file())


@on("postgres")
def test_the_indexs_password_serves_for_its_own_database(app):
    app.run("CREATE ROLE owner_of_both LOGIN SUPERUSER PASSWORD 's3cret'")
    url = app.location.replace("postgres@", "owner_of_both:s3cret@")
    with Index(url, create=True) as index:
        assert not any("PGPASSWORD" in note for note in index.add_sql(QUERY, url, source="t").notes)
        assert index.sync().unchanged == 4


@on("postgres")
def test_postgres_types_become_plain_values(memory, app):
    app.run("CREATE TYPE mood AS ENUM ('calm', 'so so')")
    columns = {
        "'2026-01-31'::date": "2026-01-31",
        "'2026-01-31 10:30:00.5'::timestamp": "2026-01-31T10:30:00.500000",
        "'infinity'::timestamptz": None,
        "ARRAY['2026-01-31'::date]": ["2026-01-31"],
        "'90 minutes'::interval": 5400,
        "12.50": 12.5,
        "'NaN'::numeric": None,
        "NULL": None,
        "true": True,
        "'ab'::char(5)": "ab",
        "'10.0.0.1'::inet": "10.0.0.1",
        "int4range(1, 5)": "[1,5)",
        "'{calm,so so}'::mood[]": ["calm", "so so"],
        """'{"a": [1, "b"]}'::jsonb""": {"a": [1, "b"]},
        "'café'::bytea": "café",
        r"'\x00ff'::bytea": "00ff",
        "decode(repeat('00ff', 500), 'hex')": None,
    }
    id_ = "0b9e5c1e-3f5a-4c58-9d1a-6a7b8c9d0e1f"
    named = ", ".join(f"{sql} AS c{number}" for number, sql in enumerate(columns))
    sql = f"SELECT '{id_}'::uuid AS id, NULL AS title, 'tea' AS text, '2026-01-31 10:00+02'::timestamptz AS at, {named}"
    memory.add_sql(sql, app.location, source="t")
    assert [memory.show(id_).fields.get(f"c{number}") for number in range(len(columns))] == list(columns.values())
    assert len(memory.list(where="at=2026-01-31T08:00Z")) == 1


@on("sqlite")
def test_json_and_binary_ids_in_sqlite(memory, app):
    sql = """SELECT x'00ff' AS id, '[1] see' AS text, '["a", "b"]' AS tags UNION SELECT x'00fe', '[2]', NULL"""
    memory.add_sql(sql, f"sqlite:///{app.location}", source="t")
    assert texts(memory) == {"t/00ff": "[1] see", "t/00fe": "[2]"}
    assert memory.show("00ff").fields == {"tags": ["a", "b"]}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--sql", "SELECT 1"], "all of --sql"),
        (["--sql", "SELECT", "1", "--from", "a.db", "--source", "t"], "in quotes"),
        (["--sql", "SELECT 1 AS text", "--from", "none.db", "--source", "t"], "no such file"),
        (["--sql", "SELECT 1 AS note", "--from", "a.db", "--source", "t"], "--text"),
        (["--sql", "SELECT 1 AS text, 2 AS text", "--from", "a.db", "--source", "t"], "with AS"),
        (["--sql", "SELECT 1", "--from", "mysql://u:s3cret@h/d", "--source", "t"], "not mysql"),
    ],
)
def test_a_bad_query_creates_no_index(command, arguments, cause):
    Application("a.db").fill(1)
    outcome = command("add", *arguments)
    assert (outcome.status, cause in outcome.err, [file.name for file in Path().iterdir()]) == (2, True, ["a.db"])


def test_sync_records_removes_only_what_a_program_gave(index):
    index.sync_records(rows(numbered("kettle", 3)), source="t")
    piped(index.add_paths, {"p": "piped"}, source="t"), index.add_records(["other"], source="u")
    assert counts(index.sync_records(iter(rows({"0": "kettle 0", "1": "kettle lid"})), source="t")) == (0, 1, 1, 1)
    assert (len(index), index.show("t/1").origin, found(index, "piped")) == (4, "program", ["t/p"])


@on("sqlite")
def test_sync_records_removes_nothing_in_doubt(index):
    def breaking():
        yield {"id": "0", "text": "kettle 0"}
        raise RuntimeError

    index.sync_records(rows(numbered("kettle", 30)), source="t")
    with pytest.raises(RuntimeError):
        index.sync_records(breaking(), source="t", confirm=True)
    with pytest.raises(ConfirmationError):
        index.sync_records(rows(numbered("kettle", 2)), source="t")
    index.sync_records([], source="t", confirm=True)
    index.sync_records([*rows(numbered("kettle", 29)), {"text": "no id"}], source="t", confirm=True)
    assert len(index) == 30
