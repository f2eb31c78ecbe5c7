"""The JSON API gives the command line's answers, and refuses what it cannot answer with the cause."""

import json
import re
import shlex
import socket

import pytest
from typer.main import get_command

from docindex.cli.app import app, run
from docindex.web.server import MAX_HEAD_BYTES
from tests.servers import HOST


@pytest.mark.parametrize(
    ("path", "command"),
    [
        ("query?q=battery+life", "query battery life"),
        ("query?q=battery+life&all=true&rank=bm25&n=3&offset=1", "query battery life --all --rank bm25 -n3 --offset 1"),
        ("query?q=room&where=rating>1&where=rating<5", "query room --where rating>1 --where rating<5"),
        ("query?q=room&source=feedback&expand=true", "query room --source feedback --expand"),
        ("query?q=room+coffee+battery&cluster=1", "query room coffee battery --cluster 1"),
        ("query?q=room&n=1&explain=true", "query room -n 1 --explain"),
        ("query?q=room&facet=rating", "query room --facet rating"),
        (
            "query?q=room&sort=date:desc&any=rating=1&any=rating=5",
            "query room --sort date:desc --any rating=1 --any rating=5",
        ),
        ("query?q=batery&fuzzy=true", "query batery --fuzzy"),
        ("synonyms", "synonyms"),
        ("documents?sort=rating&any=place=shop", "list --sort rating --any place=shop"),
        ("similar?id=reviews/tablet.md&n=4", "similar reviews/tablet.md -n 4"),
        ("documents?source=feedback&n=5&offset=2", "list --source feedback -n 5 --offset 2"),
        ("document?id=tablet.md", "show tablet.md"),
        ("document?id=tablet.md&passage=1&around=1", "show tablet.md --passage 1 --around 1"),
        ("query?q=battery&passages=true", "query battery --passages"),
        ("clusters?clustering=coarse&terms=3&by=place", "cluster list --name coarse --terms 3 --by place"),
        ("cluster?cluster=1&n=2", "cluster show 1 -n 2"),
        ("clusterings", "cluster runs"),
        ("stats", "stats"),
        ("query?q=room&n=2&full=true", "query room -n 2 --full"),
        ("documents?n=2&full=true", "list -n 2 --full"),
        ("clusters?name=coarse&by=place&mean=rating", "cluster list --name coarse --by place --mean rating"),
        (
            "clusters?by=rating&mean=rating&where=place=shop",
            "cluster list --by rating --mean rating --where place=shop",
        ),
        (
            "cluster?cluster=1&name=coarse&source=reviews&full=true",
            "cluster show 1 --name coarse --source reviews --full",
        ),
        ("assign?text=strong+coffee", "cluster assign strong coffee"),
        ("sources", "sources"),
        ("terms?prefix=ba&n=3", "terms ba -n 3"),
    ],
)
def test_an_answer_is_that_of_the_command(site, capsys, path, command):
    assert run(["--db", site.location, *shlex.split(command), "--json"]) == 0
    expected = json.loads(capsys.readouterr().out)
    answer = site.get(f"/api/{path}").json()
    if path == "stats":
        del expected["index"]  # Where the database is does not concern a visitor.
    if path.startswith("document?"):
        del answer["length"]
    if "facet" in path:
        del answer["suggestion"], answer["excluded"], answer["corrections"]
    assert answer == expected != []


def test_a_query_can_count_and_suggest(site):
    answer = site.api("query", q="batery noise", n=1, count=True, suggest=True)
    assert (len(answer["hits"]), answer["suggestion"]) == (1, "battery noise")
    assert answer["total"] == len(site.api("query", q="noise", n=100)) > 1


@pytest.mark.parametrize("query", ["", '"', "(kettle AND", "\x00", "%", "a" * 5_000, "🙂 배터리"])
def test_any_text_is_a_query(site, query):
    assert isinstance(site.api("query", q=query), list)
    assert site.get("/", params={"q": query}).status_code == 200


def test_a_text_is_read_in_parts(site):
    whole = site.api("document", id="tablet.md")
    parts = [site.api("document", id="tablet.md", start=start, characters=100) for start in (0, 100)]
    assert [part["text"] for part in parts] == [whole["text"][:100], whole["text"][100:]]
    assert parts[0]["length"] == len(whole["text"])


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("query?q=a&n=1001", 400, "1000"),
        ("query?q=a&n=-1", 400, "n:"),
        ("query?q=a&n=ten", 400, "integer"),
        ("query?q=a&offset=10001", 400, "10000"),
        ("query?q=a&rank=best", 400, "bm25"),
        ("query?q=a&were=rating=1", 400, "where"),
        ("query?q=a&cluster=0&cluster=1", 400, "once"),
        ("query?q=a&where=colour=red", 400, 'field "colour"'),
        ("query?q=a&where=rating", 400, "comparison"),
        ("query?q=a" + "&source=reviews" * 100, 400, "100 parameters"),
        ("query?q=a&source=nowhere", 404, 'source "nowhere"'),
        ("query?q=a&cluster=7", 404, "0 to 2"),
        ("documents?n=1001", 400, "1000"),
        ("documents?n=101&full=true", 400, "100 at most"),
        ("query?q=a&facet=month", 400, "facet=date:month"),
        ("query?q=a&where=source=reviews", 400, "give the parameter source"),
        ("query?q=a&rank=meaning", 400, "Rank by words"),
        ("document?id=reviews", 404, "/api/documents"),
        ("document?id=%23%23%23", 404, "/api/documents"),
        ("document", 400, "id:"),
        ("document?id=tablt.md", 404, "reviews/tablet.md"),
        ("document?id=%00%ff", 404, "no document"),
        ("document?id=1&characters=1000001", 400, "1000000"),
        ("cluster?cluster=" + "9" * 30, 404, "0 to 2"),
        ("clusters?clustering=none%00", 404, "no clustering"),
        ("nothing", 404, "/docs"),
    ],
)
def test_a_refusal_names_the_cause(site, path, status, cause):
    response = site.get(f"/api/{path}")
    assert response.status_code == status
    assert cause in response.json()["error"]
    assert not re.search("`|--|shell", response.text)


@pytest.mark.parametrize("method", ["POST", "PUT", "DELETE"])
@pytest.mark.parametrize("path", ["/api/document?id=1", "/"])
def test_nothing_but_reading_is_offered(site, method, path):
    assert site.request(method, path).status_code == 405


@pytest.mark.parametrize("start", [b"GET /api/query?q=", b"GET / HTTP/1.1\r\nX-Long: "])
def test_an_endless_request_is_cut_off(site, start):
    with socket.create_connection((HOST, site.port), timeout=10) as connection:
        connection.sendall(start.ljust(MAX_HEAD_BYTES + 1, b"a"))
        assert connection.recv(100).startswith(b"HTTP/1.1 400")


def test_the_limit_is_on_each_request_and_not_on_the_connection(site):
    padding = {"X-Padding": "a" * (MAX_HEAD_BYTES // 2)}
    assert [site.get("/api/health", headers=padding).status_code for _ in range(4)] == [200] * 4


def test_openapi_describes_every_answer(site):
    openapi = site.get("/openapi.json").json()
    examples = {"q": "room", "id": "tablet.md", "cluster": 0, "text": "room"}
    for path, methods in openapi["paths"].items():
        operation = methods["get"]
        needed = [each["name"] for each in operation["parameters"] if each["required"] or each["name"] in ("q", "id")]
        answer = site.get(path, params={name: examples[name] for name in needed}).raise_for_status().json()
        schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
        schema = schema.get("anyOf", [schema])[0]
        if "items" in schema:
            schema, answer = schema["items"], answer[0]
        described = openapi["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        assert set(described["required"]) <= set(answer) <= set(described["properties"])
        assert all(parameter["description"] for parameter in operation["parameters"])
    assert len(openapi["paths"]) == 13
    members = [
        (name, *one) for name, own in openapi["components"]["schemas"].items() for one in own["properties"].items()
    ]
    assert [(name, key) for name, key, member in members if not member["description"]] == []


def test_every_option_that_reads_is_a_parameter_of_the_same_name(site):
    commands = {"documents": "list", "document": "show", "clusters": "cluster list", "cluster": "cluster show"}
    commands |= {"assign": "cluster assign", "clusterings": "cluster runs"}
    about_files = {"db", "json", "jsonl", "csv", "ids", "output", "o", "batch", "file"}
    for path, methods in site.get("/openapi.json").json()["paths"].items():
        if (name := path.removeprefix("/api/")) == "health":
            continue
        command = get_command(app)
        for word in commands.get(name, name).split():
            command = command.get_command(None, word)
        options = {one.opts[0].lstrip("-") for one in command.params if one.opts[0][0] == "-" and not one.hidden}
        assert options - about_files <= {parameter["name"] for parameter in methods["get"]["parameters"]}, name
