"""The listening socket, and uvicorn on it in one or more processes."""

import asyncio
import multiprocessing
import signal
import socket
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from docindex.errors import InputError
from docindex.index import Index
from docindex.web.access import Guard, Policy
from docindex.web.app import App
from docindex.web.threads import Threads

MAX_HEAD_BYTES = 64 << 10
MAX_CONNECTIONS = 1_000
_GRACE_SECONDS = 5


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
    """Serve until interrupted. `ready` is given the index's name and the URL once connections are accepted."""
    with Index(location) as index, _bind(host, port) as listener:
        address, port = listener.getsockname()[:2]
        policy = Policy.of(host, address, token, allowed_hosts)
        server = _server(index, policy, is_shared=workers > 1)
        listener.listen(server.config.backlog)
        with _workers(workers - 1, location, policy, listener):
            ready(index.name, f"http://[{address}]:{port}/" if ":" in address else f"http://{address}:{port}/")
            _run(server, listener, until=lambda: False)


@contextmanager
def _workers(count: int, *arguments: object) -> Iterator[None]:
    """They end before the block does, so that this process closes the index last and SQLite removes its log."""
    context = multiprocessing.get_context("spawn")
    workers = [context.Process(target=_work, args=arguments, daemon=True) for _ in range(count)]
    # They inherit that Ctrl-C is ignored, which would otherwise print a traceback while they start.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        for worker in workers:
            worker.start()
        signal.signal(signal.SIGINT, handler)
        yield
    finally:
        for worker in (running := [worker for worker in workers if worker.is_alive()]):
            worker.terminate()
        for worker in running:
            worker.join(2 * _GRACE_SECONDS)
            worker.kill()


def _work(location: str, policy: Policy, listener: socket.socket) -> None:
    """Answer on the parent's socket until a signal comes or the parent is gone."""
    parent, received = multiprocessing.parent_process(), []
    assert parent
    for number in signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda number, _: received.append(number))
    with Index(location) as index:
        _run(_server(index, policy, is_shared=True), listener, until=lambda: bool(received) or not parent.is_alive())


def _run(server: uvicorn.Server, listener: socket.socket, until: Callable[[], bool]) -> None:
    """Serve until that is true or an interrupt comes, then finish the requests under way.

    On a thread of its own, uvicorn leaves the signals alone, and no interrupt is raised in the middle of a request.
    """
    with ThreadPoolExecutor(1) as thread:
        try:
            running = thread.submit(server.run, [listener])
            while not (until() or wait([running], timeout=0.2).done):
                pass
        finally:
            server.should_exit = True
    running.result()


def _server(index: Index, policy: Policy, is_shared: bool) -> uvicorn.Server:
    threads = Threads()
    config = uvicorn.Config(
        Guard(App(index, threads, policy.token is not None), policy),
        http=_BoundedProtocol,
        workers=2 if is_shared else 1,  # On Windows, uvicorn then chooses a loop that can share a socket.
        ws="none",
        lifespan="off",
        log_level="warning",
        access_log=False,
        server_header=False,
        limit_concurrency=MAX_CONNECTIONS,
        timeout_graceful_shutdown=_GRACE_SECONDS + 1,
    )
    return _Server(config, threads)


class _Server(uvicorn.Server):
    """A request that outlasts the grace gets a 503. uvicorn would cancel it, with a traceback and no answer."""

    def __init__(self, config: uvicorn.Config, threads: Threads) -> None:
        super().__init__(config)
        self._threads = threads

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        reason = "The server stopped while a request waited for the database."
        asyncio.get_running_loop().call_later(_GRACE_SECONDS, self._threads.give_up, reason)
        await super().shutdown(sockets)


def _bind(host: str, port: int) -> socket.socket:
    """Bound but not yet listening, so that the address is known before anyone can connect."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    try:
        # On Windows, SO_REUSEADDR would let a second server take a port that is in use.
        listener.setsockopt(socket.SOL_SOCKET, getattr(socket, "SO_EXCLUSIVEADDRUSE", socket.SO_REUSEADDR), 1)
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
