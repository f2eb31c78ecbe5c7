"""Who is answered: the Host header, the token, and where the server will listen."""

import signal

import pytest
from playwright.sync_api import expect

from docindex.cli.app import run
from tests.web.site import serving

TOKEN = "correct-horse+battery&staple"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture(scope="module")
def guarded(site):
    """Listens on every address. The tests still reach it on loopback."""
    with serving(site.location, "--host", "0.0.0.0", DOCINDEX_TOKEN=TOKEN) as guarded:
        yield guarded


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8000", "127.0.0.1:1", "[::1]:8000"])
def test_loopback_names_are_answered(site, host):
    assert site.get("/api/stats", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize("path", ["/", "/api/stats", "/openapi.json", "/static/page.js"])
@pytest.mark.parametrize("host", ["other.test", "localhost.other.test", "other.test@localhost", "localhost#.test", ""])
def test_other_names_are_refused(site, path, host):
    response = site.get(path, headers={"Host": host, "X-Forwarded-Host": "localhost"})
    assert response.status_code == 400
    assert "--allow-host" in response.text


def test_a_proxy_name_can_be_allowed_and_ctrl_c_stops_quietly(site):
    with serving(site.location, "--allow-host", "Search.test") as proxied:
        hosts = "search.test:443", "localhost", "other.test"
        assert [proxied.get("/", headers={"Host": host}).status_code for host in hosts] == [200, 200, 400]
        assert proxied.stop() == ""
        assert proxied.process.returncode == 128 + signal.SIGINT


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--host", "0.0.0.0"], "requires a token"),
        (["--host", ""], "requires a token"),
        (["--host", "0.0.0.0", "--token", ""], "A token is"),
        (["--token", "two words"], "A token is"),
        (["--allow-host", "https://search.test/"], "host name"),
    ],
)
def test_an_unsafe_start_is_refused(site, capsys, monkeypatch, options, cause):
    monkeypatch.delenv("DOCINDEX_TOKEN", raising=False)
    assert run(["--db", site.location, "serve", "--port", "0", *options]) == 2
    assert cause in capsys.readouterr().err


def test_a_taken_port_is_named(site, capsys):
    assert run(["--db", site.location, "serve", "--port", str(site.port)]) == 2
    assert f"port {site.port}: Address already in use" in capsys.readouterr().err


@pytest.mark.parametrize("path", ["/api/query?q=tablet", "/?q=tablet", "/themes", "/docs", "/openapi.json"])
def test_the_token_is_required(guarded, path):
    for wrong in "", "Bearer", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN}x", f"Basic {TOKEN}", b"Bearer \xff":
        refused = guarded.get(path, headers={"Authorization": wrong})
        assert (refused.status_code, refused.headers["WWW-Authenticate"]) == (401, "Bearer")
        assert "tablet" not in refused.text
    assert guarded.get(path, headers=BEARER | {"Host": "team-server.test"}).status_code == 200


def test_the_health_check_needs_no_token(guarded):
    assert guarded.api("health") == {"ok": True}


def test_signing_in_leads_to_the_page_that_was_wanted(guarded, visit):
    page = visit(guarded, "/?q=tablet")
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not the token")
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Ten-inch tablet")).to_be_visible()
    assert page.url == f"{guarded.url}/?q=tablet"
    [cookie] = page.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Lax")
    assert guarded.get("/api/stats", headers={"Authorization": f"Bearer {cookie['value']}"}).status_code == 401

    page.context.clear_cookies()
    page.get_by_role("searchbox").fill("coffee")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_signing_in_stays_on_this_server_and_reads_only_a_small_form(guarded):
    response = guarded.post(f"{guarded.url}//elsewhere", data={"token": TOKEN})
    guarded.cookies.clear()
    assert response.headers["Location"] == "/elsewhere"
    assert guarded.post("/", data={"token": "a" * 5_000}).status_code == 413
