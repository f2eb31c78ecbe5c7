"""Postgres as teams run it."""

import queue
import time
import traceback
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from docindex import (
    DocindexError,
    Document,
    IncompatibleIndexError,
    Index,
    StorageError,
    UnavailableError,
    copy,
    upgrade,
)
from docindex.store.location import database_at
from tests.servers import HOST, PgBouncer, Postgres, free_port
from tests.sql import execute
from tests.store.saved.releases import restore

PASSWORD = "s3cret%/:@#word"
ENCODED = "s3cret%25%2F%3A%40%23word"


@pytest.fixture
def backend():
    return "postgres"


@pytest.fixture
def role(postgres):
    name = f"role_{uuid.uuid4().hex}"
    postgres.execute(f"CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}'")
    return name


def as_user(location, credentials):
    return location.replace("//postgres@", f"//{credentials}@")


def grant(location, role, rights):
    schema = location.partition("schema=")[2]
    execute(location, f"GRANT USAGE ON SCHEMA {schema} TO {role}")
    execute(location, f"GRANT {rights} ON ALL TABLES IN SCHEMA {schema} TO {role}")


def found(index):
    return sorted(hit.id for hit in index.query("fig tea", n=1000))


def test_a_read_only_role_reads_everything_and_changes_nothing(index, location, role, tmp_path):
    index.add([Document("a", "fig jam"), Document("b", "tea pot")])
    grant(location, role, "SELECT")
    with Index(as_user(location, f"{role}:{ENCODED}"), create=True) as reader:
        assert found(reader) == ["a", "b"] and reader.check().ok and reader.stats().bytes
        reader.copy(tmp_path / "backup.db")
        for change in lambda: reader.add(Document("c", "fig")), lambda: reader.remove("a"), reader.reindex:
            with pytest.raises(StorageError, match=r"permission denied.*role"):
                change()
        assert found(reader) == ["a", "b"]


def test_a_read_only_role_is_not_told_that_it_optimized(index, location, role):
    grant(location, role, "SELECT")
    with Index(as_user(location, f"{role}:{ENCODED}")) as reader, pytest.raises(StorageError, match="permission"):
        reader.optimize()


def test_a_writer_needs_only_rights_on_rows(index, location, role):
    grant(location, role, "SELECT, INSERT, UPDATE, DELETE")
    with Index(as_user(location, f"{role}:{ENCODED}")) as writer:
        for n in range(10):
            writer.add(Document(str(n), "fig jam" if n % 2 else "tea pot"))
        writer.cluster_fit(k=2)
        writer.remove("0")
        writer.reindex()
        writer.optimize()
    assert found(index) == list("123456789")


def test_the_owner_of_a_schema_needs_no_right_on_the_database(postgres, role):
    postgres.execute(f"CREATE SCHEMA {role}_docs AUTHORIZATION {role}")
    with Index(as_user(f"{postgres.url}?schema={role}_docs", f"{role}:{ENCODED}"), create=True) as index:
        assert index.add(Document("a", "fig")).added == 1


def test_indexes_in_one_database_share_neither_documents_nor_a_lock(postgres, open_index):
    url = postgres.create_database()
    execute(url, "CREATE TABLE invoices (n int)")
    first, second, third = open_index(url), open_index(f"{url}?schema=Team-B"), open_index(f"{url}?schema=user")
    with first.transaction() as writer:
        writer.add(Document("1", "fig"))
        second.add(Document("2", "fig"))
    third.optimize()
    assert (found(first), found(second), found(third)) == (["1"], ["2"], [])


def test_everything_works_through_pgbouncer_in_transaction_mode(postgres, location, new_location):
    def work(name):
        with Index(pooler.url_for(location), create=True, on_wait=print) as index:
            for n in range(12):
                index.add(Document(f"{name}{n}", f"fig word{n % 3}"))
                assert f"{name}{n}" in found(index)
            index.cluster_fit(k=2)
            index.optimize()

    with PgBouncer(postgres) as pooler, ThreadPoolExecutor() as threads:
        list(threads.map(work, "abc"))
        with Index(pooler.url_for(location)) as index:
            index.copy(pooler.url_for(new_location()))
            assert len(found(index)) == 36 and index.check().ok


@pytest.mark.parametrize("is_upgraded", [False, True])
def test_everything_works_under_a_publication_of_all_tables(postgres, open_index, is_upgraded):
    url = postgres.create_database()
    if is_upgraded:
        restore("docindex_1", url)
    execute(url, "CREATE PUBLICATION everything FOR ALL TABLES")
    if is_upgraded:
        upgrade(url)
    index = open_index(url)
    index.add(Document(f"new {n}", "fig jam" if n % 2 else "tea pot") for n in range(10))
    index.cluster_fit(k=2)
    index.remove("new 0")
    index.reindex(analyzer="plain")
    index.optimize()
    index.copy(f"{url}?schema=copy")
    assert found(open_index(f"{url}?schema=copy")) == found(index) != []
    without_identity = """
        SELECT relname FROM pg_class WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace
        AND relreplident <> 'f' AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = pg_class.oid AND indisprimary)"""
    assert execute(url, without_identity) == []


def test_an_old_index_is_copied_under_a_publication_of_all_tables(postgres, tmp_path):
    old, url = str(tmp_path / "old.db"), postgres.create_database()
    restore("docindex_1", old)
    execute(url, "CREATE PUBLICATION everything FOR ALL TABLES")
    copy(old, url)
    assert execute(url, "SELECT * FROM state") == execute(old, "SELECT * FROM state")
    assert execute(url, "UPDATE state SET next_number = 99 RETURNING next_number") == [(99,)]


def test_a_roles_timeouts_do_not_end_the_wait_for_the_lock_and_hold_afterwards(index, location, postgres, role):
    def timeouts_in_a_transaction():
        with other._access.writing() as transaction:
            return [transaction.session.execute(f"SHOW {name}_timeout")[0][0] for name in ("statement", "lock")]

    grant(location, role, "ALL")
    postgres.execute(f"ALTER ROLE {role} SET statement_timeout = 900; ALTER ROLE {role} SET lock_timeout = 100")
    notices = queue.Queue()
    with Index(as_user(location, f"{role}:{ENCODED}"), on_wait=notices.put) as other, ThreadPoolExecutor() as threads:
        with index.transaction():
            waiting = threads.submit(timeouts_in_a_transaction)
            notices.get(timeout=30)
            time.sleep(1)
        assert waiting.result() == ["900ms", "100ms"]


@pytest.mark.parametrize("hosts", ["{closed},{server}", "{server},{closed}"])
@pytest.mark.parametrize("options", ["", "&target_session_attrs=read-write"])
def test_a_url_may_have_two_hosts(index, location, postgres, role, hosts, options):
    grant(location, role, "ALL")
    server = f"{HOST}:{postgres.port}"
    url = location.replace(server, hosts.format(server=server, closed=f"{HOST}:{free_port()}")) + options
    with Index(as_user(url, f"{role}:{ENCODED}")) as other:
        other.add(Document("a", "fig"))
        assert found(index) == ["a"] and "s3cret" not in other.name


def test_a_long_lived_index_outlasts_a_restart():
    with Postgres() as server, Index(server.url, create=True) as index:
        index.add(Document("a", "fig"))
        server.restart()
        assert found(index) == ["a"]
        with pytest.raises(UnavailableError), index.transaction() as writer:
            writer.add(Document("never committed", "fig"))
            server.stop()
        with pytest.raises(UnavailableError, match="Cannot connect"):
            found(index)
        server.start()
        index.add(Document("b", "tea"))
        assert found(index) == ["a", "b"] and index.check().ok


@pytest.mark.parametrize("place", ["url", "query", "PGPASSWORD", "PGPASSFILE", "PGSERVICEFILE"])
def test_a_password_is_taken_from_libpqs_places_and_never_shown(index, location, role, place, tmp_path, monkeypatch):
    grant(location, role, "SELECT")
    (tmp_path / "PGPASSFILE").write_text("*:*:*:*:" + PASSWORD.replace(":", r"\:"))
    (tmp_path / "PGPASSFILE").chmod(0o600)
    (tmp_path / "PGSERVICEFILE").write_text(f"[team]\npassword={PASSWORD}\n")
    monkeypatch.setenv(place, PASSWORD if place == "PGPASSWORD" else str(tmp_path / place))
    url = as_user(location, f"{role}:{ENCODED}" if place == "url" else role).replace("postgresql:", "postgres:")
    url += {"query": f"&password={ENCODED}", "PGSERVICEFILE": "&service=team"}.get(place, "")
    with Index(url) as reader:
        assert found(reader) == []
        assert "s3cret" not in reader.name + repr(reader)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://nobody:s3cret@{server}/postgres", "password authentication failed"),
        ("postgresql://postgres:s3cret@{server}/missing", "does not exist"),
        ("postgresql://postgres:s3cret@{closed}/postgres", "refused"),
        ("postgresql://postgres:s3cret@{closed},{closed}/postgres", "refused"),
        ("postgresql://postgres@{closed}/postgres?password=s3cret", "refused"),
        ("postgresql://postgres:s3cret@{server}/postgres?colour=red", "colour"),
        ("postgresql://postgres@{server}/postgres?pwd=s3cret", "pwd"),
        ("postgresql://postgres:s3cret@{server}/postgres?schema=a;b", "schema"),
        ("postgresql://postgres:s3cret@{server}/postgres?schema=a&schema=b", "one schema"),
    ],
)
def test_a_bad_url_names_its_cause_and_not_its_password(postgres, url, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    url = url.format(server=f"{HOST}:{postgres.port}", closed=f"{HOST}:{free_port()}")
    with pytest.raises(DocindexError, match=cause) as caught:
        Index(url, create=True)
    assert "s3cret" not in "".join(traceback.format_exception(caught.value))
    assert "\n" not in str(caught.value) and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://user:s3cret@server:5432x/db", "cannot be read"),
        ("postgresql://user:a@s3cret@server/db", "cannot be read"),
        ("postgresql://domain/user:s3cret@server/db", "cannot be read"),
        ("postgresql:/user:s3cret@server/db", "cannot be read"),
        ("host=server password=s3cret", "cannot be read"),
        ("mysql://user:s3cret@server/db", "not mysql"),
    ],
)
def test_a_malformed_url_is_refused_before_anything_is_opened(url, cause):
    with pytest.raises(DocindexError, match=cause) as caught:
        database_at(url)
    assert "s3cret" not in "".join(traceback.format_exception(caught.value))


def test_no_transaction_pays_for_jit_compilation(index):
    for begin in index._access.reading, index._access.writing:
        with begin() as opened:
            assert opened.session.execute("SHOW jit") == [("off",)]


def test_a_writer_that_vanishes_loses_its_lock_within_minutes(index):
    with index._access.writing() as transaction:
        idle, interval, count = (
            int(transaction.session.execute(f"SHOW tcp_keepalives_{name}")[0][0])
            for name in ("idle", "interval", "count")
        )
    assert 0 < idle + interval * count < 180


def test_a_long_copy_does_not_keep_others_from_creating_an_index(index, new_location, open_index):
    def create_another(done, total):
        created.append(threads.submit(open_index).result(timeout=30))

    created = []
    with ThreadPoolExecutor() as threads:
        index.copy(new_location(), progress=create_another)
    assert created


def test_endless_replacement_takes_bounded_space_as_long_as_vacuum_runs(index, location):
    sizes = []
    for turn in range(120):
        index.add(Document(str((turn * 20 + n) % 200), f"word{turn}x{n} " + "pad " * 300) for n in range(20))
        if turn % 10 == 0:
            index._access.database.start(lambda session: session.reclaim_space(None))[0].end()
            sizes.append(index.stats().bytes)
    assert max(sizes[6:]) < 1.3 * max(sizes[:6])


def test_a_database_that_is_not_utf8_is_refused(postgres):
    postgres.execute("CREATE DATABASE latin ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
    with pytest.raises(IncompatibleIndexError, match="LATIN1"):
        Index(postgres.url.removesuffix("postgres") + "latin", create=True)
