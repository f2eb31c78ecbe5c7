"""The SQL in the manual works, and what it says of the tables is complete."""

import re
import shlex
from pathlib import Path

import pytest

from docindex import Document, Index, StorageError
from docindex.segments.columns import Column
from docindex.store.tables import metadata
from tests.servers import HOST, Postgres
from tests.sql import execute

CHECKOUT = Path(__file__).parents[2]


def sql_in(page):
    return re.findall(r"```sql\n(.*?)```", (CHECKOUT / "docs" / page).read_text(), re.DOTALL)


def test_the_example_queries_agree_with_the_api(index, location):
    index.add_paths([CHECKOUT / "examples/reviews", CHECKOUT / "examples/feedback.csv"])
    clusters = index.cluster_fit(k=3)
    sources, themes, terms = (execute(location, query) for query in sql_in("tables.md"))
    assert dict(sources) == {source.name: source.documents for source in index.sources()}
    assert {label: size for label, size, _ in themes} == {cluster.label: cluster.size for cluster in clusters}
    assert all(1 <= rating <= 5 for _, _, rating in themes)
    assert [term for _, term, _ in terms] == [each.term for cluster in clusters for each in cluster.terms[:3]]


def test_every_table_and_column_is_described():
    named = set(re.findall(r"`(\w+)`", (CHECKOUT / "docs/tables.md").read_text()))
    columns = {column.name for table in metadata.tables.values() for column in table.c}
    assert {*metadata.tables, *columns, *Column} - named == set()


def test_the_roles_and_the_restore_work_for_an_administrator_who_is_no_superuser(command):
    def copy_as_the_page_does(line):
        assert command(*shlex.split(line.replace("@db.example", f":p@{HOST}:{server.port}"))[1:]).status == 0

    def as_role(name):
        return f"postgresql://{name}:p@{HOST}:{server.port}/team"

    roles, clearing = sql_in("teams.md")
    moving, restoring = re.findall(r'^docindex copy "postgresql.*', (CHECKOUT / "docs/teams.md").read_text(), re.M)
    Index("docindex.db", create=True).close()
    with Postgres() as server:
        server.execute("CREATE ROLE admin LOGIN CREATEROLE PASSWORD 'p'")
        server.execute("CREATE DATABASE team OWNER admin")
        execute(as_role("admin"), roles, *(f"ALTER ROLE docs_{name} PASSWORD 'p'" for name in ("writer", "reader")))
        copy_as_the_page_does(moving)
        writer, reader = (Index(as_role(f"docs_{name}") + "?schema=docs") for name in ("writer", "reader"))
        with writer, reader:
            writer.add(Document("a", "fig"))
            reader.copy("monday.db")
            assert Path("monday.db").stat().st_mode & 0o777 == 0o600
            writer.add(Document("after the backup", "fig"))
            execute(as_role("admin"), clearing)
            copy_as_the_page_does(restoring)
            writer.add(Document("b", "fig"))
            assert [hit.id for hit in reader.query("fig")] == ["a", "b"] and reader.check().ok
            with pytest.raises(StorageError, match="permission denied"):
                reader.remove("a")
