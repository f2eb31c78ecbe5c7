"""`docindex mcp` as a process of its own."""

import json
import signal
import subprocess
import sys

import pytest

from docindex import Document, Outline
from tests.servers import PATIENCE_SECONDS

PAGES = ["Open the lid. ", "Descale the kettle with vinegar. ", "Rinse it twice. "]
OUTLINE = Outline(pages=[0, len(PAGES[0]), len(PAGES[0] + PAGES[1])])


def test_an_assistant_searches_and_reads_within_the_filters_and_sees_later_commits(index, location, backend, launch):
    link = "https://example.org/kettle.pdf"
    index.add(Document("kettle.pdf", "".join(PAGES), "Kettle", {"team": "a"}, "manuals", link, OUTLINE))
    index.add(Document("pay", "vinegar salaries", fields={"team": "b"}, source="staff"))
    mode = "legacy" if backend == "sqlite" else "auto"  # The protocol with a handshake, and the one without.
    ask = launch("--db", location, "--any", "team=a", "--any", "team=c", mode=mode)

    tools = ask.portal.call(ask.client.list_tools).tools
    assert {tool.name for tool in tools} == {"search", "read", "similar", "themes", "describe"}
    assert all(tool.annotations.read_only_hint and tool.description for tool in tools)
    assert all(own["description"] for tool in tools for own in tool.input_schema["properties"].values())

    cited = {"source": "manuals", "id": "kettle.pdf", "title": "Kettle", "link": f"{link}#page=2"}
    cited |= {"origin": "program", "fields": {"team": "a"}}
    passage = {"passage": 2, "page": 2, "text": "Descale the kettle with vinegar."}
    answer = {"documents_with_the_words": 1, "also_searched": {"vinegr": "vinegar"}, "hits": [cited | passage]}
    assert ask("search", query="vinegr") == answer
    assert ask("read", source="manuals", id="kettle.pdf", page=2)["passages"] == [passage]
    assert ask("search", query="vinegar", any_of=["team=b"])["hits"] == []
    assert ask("read", id="pay").startswith('There is no document "pay".')

    index.add(Document("서울", "vinegar 식초", fields={"team": "c"}))
    assert [one["id"] for one in ask("similar", id="kettle.pdf")["documents"]] == ["서울"]
    index.remove("서울")
    assert ask("describe")["documents"] == 1


@pytest.mark.parametrize("backend", ["sqlite"])
def test_standard_output_has_only_protocol_and_a_signal_stops_the_server(index, location):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with subprocess.Popen([sys.executable, "-m", "docindex", "mcp", "--db", location], text=True, **pipes) as server:
        request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}
        print(json.dumps(request), file=server.stdin, flush=True)
        assert "30,000 bytes" in json.loads(server.stdout.readline())["result"]["instructions"]
        server.send_signal(signal.SIGTERM)
        assert (server.wait(PATIENCE_SECONDS), server.stdout.read(), server.stderr.read()) == (143, "", "")


@pytest.mark.parametrize("backend", ["sqlite"])
def test_a_slip_in_the_filters_stops_the_server_from_starting(docindex, index):
    index.add(Document("1", "tea", fields={"team": "a"}))
    assert docindex("mcp", "--where", "taem!=b") == (
        2,
        "",
        'Error: No document has a field "taem". The fields are: team.\n',
    )
