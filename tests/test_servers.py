"""The servers behave as the tests that stand on them assume."""

import psycopg
import pytest

from tests.servers import PgBouncer, Postgres


@pytest.fixture(scope="module")
def server():
    with Postgres() as server:
        yield server


def test_a_restart_cuts_off_clients_and_keeps_data(server):
    url = server.create_database()
    with psycopg.connect(url, autocommit=True) as before:
        before.execute("CREATE TABLE kept AS SELECT 7 AS number")
        server.restart()
        with pytest.raises(psycopg.OperationalError):
            before.execute("SELECT 1")
    with psycopg.connect(url) as after:
        assert after.execute("SELECT number FROM kept").fetchall() == [(7,)]


def test_other_roles_need_their_password(server):
    server.execute("CREATE ROLE guest LOGIN PASSWORD 'secret'")
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(server.url, user="guest")
    psycopg.connect(server.url, user="guest", password="secret").close()


def test_the_pooler_moves_a_client_between_sessions(server):
    with PgBouncer(server) as pooler, psycopg.connect(pooler.url) as first, psycopg.connect(pooler.url) as second:
        session = first.execute("SELECT pg_backend_pid()").fetchone()
        first.commit()
        assert second.execute("SELECT pg_backend_pid()").fetchone() == session
        assert first.execute("SELECT pg_backend_pid()").fetchone() != session
