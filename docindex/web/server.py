"""The listening socket, and uvicorn on it."""

import socket
from collections.abc import Callable, Collection

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from docindex.errors import InputError
from docindex.index import Index
from docindex.web.app import create_app
from docindex.web.guard import host_name, is_loopback

MAX_HEAD_BYTES = 64 << 10
MAX_CONNECTIONS = 1_000


def serve(
    index: Index, host: str, port: int, token: str | None, allowed_hosts: Collection[str], ready: Callable[[str], None]
) -> None:
    """Serve until a signal comes. `ready` is given the URL once connections are accepted."""
    if token is not None and not (token and token.isascii() and token.isprintable() and " " not in token):
        raise InputError("A token is one or more ASCII letters, digits and punctuation marks, without spaces.")
    if unusable := [name for name in allowed_hosts if not host_name(name)]:
        raise InputError(f'"{unusable[0]}" is not a host name. Give --allow-host one like search.example.org.')
    with _bind(host, port) as listener:
        address, port = listener.getsockname()[:2]
        if token is None and not is_loopback(address):
            raise InputError(
                f"Other machines can reach {address}, so serving there requires a token. Set DOCINDEX_TOKEN to a "
                "long random secret, such as `openssl rand -hex 24` prints."
            )
        names = {host_name(name) for name in (host, *allowed_hosts)} - {""}
        app = create_app(index, token=token, hosts=names if allowed_hosts or is_loopback(address) else None)
        config = uvicorn.Config(
            app,
            http=_BoundedProtocol,
            ws="none",
            lifespan="off",
            log_level="warning",
            access_log=False,
            server_header=False,
            limit_concurrency=MAX_CONNECTIONS,
            timeout_graceful_shutdown=5,
        )
        listener.listen(config.backlog)
        ready(f"http://[{address}]:{port}/" if ":" in address else f"http://{address}:{port}/")
        uvicorn.Server(config).run([listener])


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

    def data_received(self, data: bytes) -> None:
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
