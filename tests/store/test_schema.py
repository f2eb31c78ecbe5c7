"""The migrations, and what opening makes of a database that is not a current index."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import NullPool, create_engine

from docindex import Document, IncompatibleIndexError, Index, InputError, NoIndexError, upgrade
from docindex.store.tables import REVISION, metadata
from tests.sql import execute

CHECKOUT = Path(__file__).parents[2]


def test_the_migrations_make_the_tables_that_the_code_describes(index, location):
    assert ScriptDirectory(str(CHECKOUT / "migrations")).get_heads() == [REVISION]
    url, _, schema = location.partition("?schema=")
    options = f"postgresql+psycopg{url.removeprefix('postgresql')}?options=-csearch_path%3D{schema}"
    with create_engine(options if schema else f"sqlite:///{location}", poolclass=NullPool).connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_alembic_works_from_a_checkout(location, open_index):
    command = [sys.executable, "-m", "alembic", "upgrade", "head"]
    subprocess.run(command, cwd=CHECKOUT, env=os.environ | {"DOCINDEX_DB": location}, check=True)
    assert execute(location, "SELECT * FROM alembic_version") == [(REVISION,)]
    assert open_index(location).add(Document("a", "fig")).added == 1


@pytest.mark.parametrize("place", ["file", "schema", "beside other tables"])
def test_alembic_finds_no_difference_until_a_table_is_changed(place, request, tmp_path):
    def alembic(*arguments):
        command, variables = [sys.executable, "-m", "alembic", *arguments], {"DOCINDEX_DB": location}
        return subprocess.run(command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True)

    location = str(tmp_path / "docindex.db")
    if place != "file":
        execute(location := request.getfixturevalue("postgres").create_database(), "CREATE TABLE invoices (n int)")
        location += "?schema=Team-B" * (place == "schema")
    copy_checkout(tmp_path)
    Index(location, create=True).close()
    assert "No new upgrade operations" in alembic("check").stdout
    with (tmp_path / "docindex/store/tables.py").open("a") as tables:
        tables.write('sources.append_column(Column("colour", Text))')
    assert alembic("revision", "--autogenerate", "--rev-id", "docindex_99").returncode == 0
    draft = (tmp_path / "migrations/versions/docindex_99.py").read_text()
    assert re.findall(r"op\.(\w+)\('(\w+)'", draft) == [("add_column", "sources")]
    assert alembic("upgrade", "head").returncode == 0
    assert execute(location, "SELECT colour FROM sources") == []


def copy_checkout(folder):
    for name in "docindex", "migrations":
        shutil.copytree(CHECKOUT / name, folder / name)
    shutil.copy(CHECKOUT / "alembic.ini", folder)


def test_upgrading_a_current_index_changes_nothing(index, location):
    before = execute(location, "SELECT * FROM state")
    assert "already" in upgrade(location)
    assert execute(location, "SELECT * FROM state") == before


NEXT_MIGRATION = f"""
import os, sqlalchemy, alembic.op
revision, down_revision = "docindex_99", "{REVISION}"

def upgrade():
    alembic.op.add_column("sources", sqlalchemy.Column("colour", sqlalchemy.Text))
    assert not os.environ["FAIL"]
"""


def test_a_later_release_asks_for_an_upgrade_and_does_it_whole_or_not_at_all(location, tmp_path):
    def later_release(*arguments, fail=""):
        command, variables = [sys.executable, "-m", "docindex", *arguments], {"DOCINDEX_DB": location, "FAIL": fail}
        return subprocess.run(command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True)

    copy_checkout(tmp_path)
    tables = tmp_path / "docindex/store/tables.py"
    tables.write_text(tables.read_text().replace(REVISION, "docindex_99"))
    (tmp_path / "migrations/versions/docindex_99.py").write_text(NEXT_MIGRATION)
    with Index(location, create=True) as index:
        index.add(Document("a", "fig"))
        assert "Run `docindex upgrade`" in later_release("query", "fig").stderr
        assert later_release("upgrade", fail="yes").returncode and index.check().ok
        assert "Upgraded" in later_release("upgrade").stdout
        assert later_release("query", "fig", "--ids").stdout.strip().endswith("a")
        assert execute(location, "SELECT colour FROM sources") == [(None,)]
        with pytest.raises(IncompatibleIndexError, match="newer docindex"):
            index.query("fig")


@pytest.mark.parametrize("open_", [Index, upgrade])
def test_a_missing_index_is_not_created_by_looking(location, open_):
    with pytest.raises(NoIndexError, match="docindex add"):
        open_(location)
    assert not os.path.exists(location)


def test_an_existing_index_is_refused_where_a_new_or_another_is_wanted(index, location):
    with pytest.raises(InputError, match="already"):
        Index(location, create=True, exist_ok=False)
    with pytest.raises(IncompatibleIndexError, match="other settings"):
        Index(location, create=True, language="german")


@pytest.mark.parametrize("change", ["SELECT 1", "ALTER TABLE settings RENAME TO preferences"])
def test_a_newer_format_is_refused_even_by_an_open_index(location, change):
    with Index(location, create=True) as index:
        index.add(Document("a", "fig"))
        execute(location, "UPDATE alembic_version SET version_num = 'docindex_99'", change)
        execute(location, "UPDATE state SET commit_token = 1")
        uses = lambda: index.query("fig"), lambda: index.add(Document("b", "tea"))
        for use in *uses, lambda: Index(location, create=True), lambda: upgrade(location):
            with pytest.raises(IncompatibleIndexError, match="newer docindex"):
                use()
    assert execute(location, "SELECT id FROM documents") == [("a",)]


@pytest.mark.parametrize("table", ["documents", "alembic_version"])
def test_another_programs_tables_are_refused_untouched(location, backend, table):
    execute(location, f"CREATE TABLE {table} AS SELECT 'theirs' AS version_num")
    before = backend == "sqlite" and Path(location).read_bytes()
    with pytest.raises(IncompatibleIndexError, match=f'"{table}" is another program'):
        Index(location, create=True)
    assert execute(location, f"SELECT * FROM {table}") == [("theirs",)]
    assert before == (backend == "sqlite" and Path(location).read_bytes())
