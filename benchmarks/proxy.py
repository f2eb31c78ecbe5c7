"""A loopback proxy in front of the benchmark's own Postgres server that counts how often a client waits for it."""

import select
import socket
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread
from typing import Self

from tests.servers import HOST

READY_FOR_QUERY = b"Z\0\0\0\5"


class CountingProxy(ThreadingTCPServer):
    """A round trip is an answer that follows a question. Logging in is not counted."""

    def __init__(self, server_port: int) -> None:
        super().__init__((HOST, 0), _Relay)
        self.server_port, self.port = server_port, self.server_address[1]
        self.round_trips = 0

    def __enter__(self) -> Self:
        Thread(target=self.serve_forever).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class _Relay(BaseRequestHandler):
    server: CountingProxy

    def handle(self) -> None:
        client, logged_in, asking = self.request, False, False
        with socket.create_connection((HOST, self.server.server_port)) as postgres:
            while data := (speaker := select.select([client, postgres], [], [])[0][0]).recv(1 << 20):
                if speaker is postgres:
                    self.server.round_trips += logged_in and asking
                    logged_in |= READY_FOR_QUERY in data
                asking = speaker is client
                (postgres if asking else client).sendall(data)
