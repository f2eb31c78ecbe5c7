"""The listening socket, and uvicorn on it in one or more processes."""

import multiprocessing
import signal
import socket
import threading
from collections.abc import Callable, Collection

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from docindex.errors import InputError
from docindex.index import Index
from docindex.web.access import Policy
from docindex.web.app import create_app

MAX_HEAD_BYTES = 64 << 10
MAX_CONNECTIONS = 1_000


def serve(
    location: str,
    host: str,
    port: int,
    *,
    token: str | None,
    allowed_hosts: Collection[str],
    workers: int,
    ready: Callable[[str, str], None],
) -> None:
    """Serve until a signal comes. `ready` is given the index's name and the URL once connections are accepted."""
    with Index(location) as index, _bind(host, port) as listener:
        address, port = listener.getsockname()[:2]
        policy = Policy.of(host, address, token, allowed_hosts)
        server = _server(index, policy)
        listener.listen(server.config.backlog)
        _start_workers(workers - 1, location, policy, listener)
        ready(index.name, f"http://[{address}]:{port}/" if ":" in address else f"http://{address}:{port}/")
        server.run([listener])


def _start_workers(count: int, *arguments: object) -> None:
    """They inherit deafness to Ctrl-C, which would otherwise print a traceback while they start."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    for _ in range(count):
        multiprocessing.get_context("spawn").Process(target=_work, args=arguments, daemon=True).start()
    signal.signal(signal.SIGINT, handler)


def _work(location: str, policy: Policy, listener: socket.socket) -> None:
    """Answer on the parent's socket for as long as the parent lives."""

    def watch_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            signal.raise_signal(signal.SIGTERM)

    threading.Thread(target=watch_parent, daemon=True).start()
    with Index(location) as index:
        _server(index, policy).run([listener])


def _server(index: Index, policy: Policy) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(index, policy),
        http=_BoundedProtocol,
        ws="none",
        lifespan="off",
        log_level="warning",
        access_log=False,
        server_header=False,
        limit_concurrency=MAX_CONNECTIONS,
        timeout_graceful_shutdown=5,
    )
    return uvicorn.Server(config)


def _bind(host: str, port: int) -> socket.socket:
    """Bound but not yet listening, so that the address is known before anyone can connect."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host.strip("[]"), port))
    except (OSError, TypeError) as error:
        listener.close()
        cause = getattr(error, "strerror", error)
        raise InputError(f"Cannot listen on {host}, port {port}: {cause}. Choose another --port or --host.") from None
    return listener


class _BoundedProtocol(HttpToolsProtocol):
    """uvicorn's fast parser would keep a request's URL and headers in memory however long they went on."""

    _head_bytes: int | None = 0
    """Received since the last request ended. None within a body, which uvicorn bounds itself."""

    def data_received(self, data: bytes | memoryview) -> None:
        data = bytes(data)  # A view cannot be searched for several bytes.
        if self._head_bytes is not None:
            self._head_bytes += len(data)
            if self._head_bytes > MAX_HEAD_BYTES and b"\r\n\r\n" not in data[: MAX_HEAD_BYTES - self._head_bytes]:
                return self.send_400_response(f"A request's URL and headers may have {MAX_HEAD_BYTES:,} bytes.")
        return super().data_received(data)

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._head_bytes = 0
        super().on_message_complete()
