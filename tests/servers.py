"""Real Postgres and PgBouncer servers that live in a temporary folder and listen on loopback.

with Postgres() as postgres, PgBouncer(postgres) as bouncer:
    url = postgres.create_database()
    pooled_url = bouncer.url_for(url)
"""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import psycopg
from psycopg import sql

from tests.programs import find_program

HOST = "127.0.0.1"
PATIENCE_SECONDS = 60


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def _unprivileged() -> dict[str, Any]:
    """Arguments for `subprocess`. Both servers refuse to run as root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


class Server(ABC):
    """A process that speaks the Postgres protocol. `with` starts it, and afterwards stops it and deletes its folder."""

    stop_signal: signal.Signals

    def __init__(self) -> None:
        self.port = free_port()
        self.url = f"postgresql://postgres@{HOST}:{self.port}/postgres"
        self.folder = Path(tempfile.mkdtemp(prefix="docindex-server-"))
        self.log = self.folder / "log"
        self._process: subprocess.Popen[bytes] | None = None
        if owner := _unprivileged():
            os.chown(self.folder, owner["user"], owner["group"])

    @abstractmethod
    def prepare(self) -> list[str]:
        """Write what the server needs, unless it is there, and return the command that runs it."""

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        """Return once the server accepts connections. It keeps its port and its data from one start to the next."""
        self._process = process = self._spawn(self.prepare())
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self._answers():
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{type(self).__name__} did not start:\n{self.log.read_text()}")
            time.sleep(0.02)

    def stop(self) -> None:
        """Stop at once, cutting off every client."""
        if self._process:
            self._process.send_signal(self.stop_signal)
            self._process.wait(PATIENCE_SECONDS)

    def restart(self) -> None:
        self.stop()
        self.start()

    def execute(self, statement: str | sql.Composed) -> None:
        """Run a statement as the superuser, outside any transaction."""
        with psycopg.connect(self.url, autocommit=True, connect_timeout=PATIENCE_SECONDS) as connection:
            connection.execute(statement)

    def _spawn(self, command: list[str]) -> subprocess.Popen[bytes]:
        with self.log.open("ab") as log:
            return subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log, **_unprivileged())

    def _answers(self) -> bool:
        try:
            self.execute("SELECT 1")
        except psycopg.OperationalError:
            return False
        return True


class Postgres(Server):
    """A UTF8 cluster. The superuser, `postgres`, is trusted; a role that a test creates must give its password.

    Commits reach the disk only if `durable`. Other keyword arguments are server settings.
    """

    stop_signal = signal.SIGINT

    def __init__(self, durable: bool = False, **settings: object) -> None:
        super().__init__()
        self.data = self.folder / "data"
        self.settings = {"listen_addresses": HOST, "port": self.port, "unix_socket_directories": "", "fsync": durable}
        self.settings |= settings

    def prepare(self) -> list[str]:
        programs = Path(find_program("initdb")).parent
        if not self.data.exists():
            self._initialise(programs / "initdb")
        options = [f"--{name}={value}" for name, value in self.settings.items()]
        return [str(programs / "postgres"), "-D", str(self.data), *options]

    def create_database(self) -> str:
        """Make a new, empty database and return the superuser's URL for it."""
        name = f"db_{uuid.uuid4().hex}"
        self.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))
        return urlsplit(self.url)._replace(path=name).geturl()

    def drop_database(self, url: str) -> None:
        name = urlsplit(url).path.lstrip("/")
        self.execute(sql.SQL("DROP DATABASE {} WITH (FORCE)").format(sql.Identifier(name)))

    def _initialise(self, initdb: Path) -> None:
        locale = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
        options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", f"--locale={locale}", "--no-sync"]
        if self._spawn([str(initdb), *options, str(self.data)]).wait() != 0:
            raise RuntimeError(f"initdb failed:\n{self.log.read_text()}")
        rules = f"host all postgres {HOST}/32 trust\nhost all all {HOST}/32 scram-sha-256\n"
        (self.data / "pg_hba.conf").write_text(rules)


class PgBouncer(Server):
    """A pooler in transaction mode for the superuser. It hands out its server connections in turn, so a client that
    relies on session state soon meets another session."""

    stop_signal = signal.SIGKILL  # It keeps no data, and ignores SIGQUIT when started from a background job.

    def __init__(self, postgres: Postgres) -> None:
        super().__init__()
        self.postgres = postgres

    def prepare(self) -> list[str]:
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host={HOST} port={self.postgres.port} user=postgres\n"
            f"[pgbouncer]\nlisten_addr = {HOST}\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\nserver_round_robin = 1\n"
        )
        (self.folder / "pgbouncer.ini").chmod(0o644)
        return [find_program("pgbouncer"), "pgbouncer.ini"]

    def url_for(self, url: str) -> str:
        """The same database as the server's `url`, reached through this pooler."""
        return url.replace(f"{HOST}:{self.postgres.port}", f"{HOST}:{self.port}")
