import json
import os
import sys
from contextlib import ExitStack

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from docindex.mcp.answers import MAX_BYTES
from docindex.mcp.server import Server
from tests.servers import PATIENCE_SECONDS


class Assistant:
    """The SDK's client. A call gives the answer's JSON, or the message of a tool error."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def __call__(self, tool, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        [content] = result.content
        assert len(content.text.encode()) <= MAX_BYTES
        return content.text if result.is_error else json.loads(content.text)


@pytest.fixture
def connect():
    with start_blocking_portal() as portal, ExitStack() as stack:

        def connect_(server, **options):
            client = Client(server, read_timeout_seconds=PATIENCE_SECONDS, **options)
            return Assistant(portal, stack.enter_context(portal.wrap_async_context_manager(client)))

        yield connect_


@pytest.fixture
def assistant_of(connect):
    """Connects to a server in this process."""
    return lambda index, **bounds: connect(Server(index, bounds))


@pytest.fixture
def launch(connect):
    """Starts `docindex mcp` as a client's configuration would, and talks to it over standard input and output."""

    def launch_(*arguments, **options):
        arguments = ["-m", "docindex", "mcp", *arguments]
        return connect(StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ)), **options)

    return launch_
