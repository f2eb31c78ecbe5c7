"""Signing in and out in Chromium, on both databases, and through nginx as the docs set it up."""

import re
import signal
import ssl
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect

from tests.programs import find_program
from tests.servers import HOST, Server
from tests.web.newsroom import PUBLIC_NAME, TOKEN
from tests.web.site import heading

DOCS = Path(__file__).parents[2] / "docs/serve.md"


class Nginx(Server):
    """The docs' `server` block, on loopback and with a certificate of its own."""

    stop_signal = signal.SIGTERM

    def __init__(self, upstream):
        super().__init__()
        self.upstream, self.url = upstream, f"https://{PUBLIC_NAME}:{self.port}"

    def prepare(self):
        certificate = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={PUBLIC_NAME}"
        files = f"-addext subjectAltName=IP:{HOST} -keyout search.key -out search.crt"
        self._spawn([find_program("openssl"), *certificate.split(), *files.split()]).wait()
        block = re.search(r"```nginx\n(.*?)```", DOCS.read_text(), re.DOTALL)[1]
        for documented, own in [
            ("listen 443", f"listen {HOST}:{self.port}"),
            ("http://127.0.0.1:8000", self.upstream),
            ("search.example.org", PUBLIC_NAME),
            ("/etc/ssl/", f"{self.folder}/"),
        ]:
            assert documented in block
            block = block.replace(documented, own)
        folders = " ".join(f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        settings = f"daemon off; pid pid; events {{}} http {{ access_log off; {folders} {block} }}"
        (self.folder / "nginx.conf").write_text(settings)
        return [find_program("nginx"), "-p", str(self.folder), "-c", "nginx.conf", "-e", "stderr"]

    def get(self, path, **headers):
        trusting = ssl.create_default_context(cafile=self.folder / "search.crt")
        return httpx.get(f"https://{HOST}:{self.port}{path}", headers=headers, verify=trusting, trust_env=False)

    def _answers(self):
        try:
            return bool(self.get("/api/health"))
        except httpx.ConnectError:
            return False


@pytest.fixture
def proxy(news):
    with Nginx(news.url) as nginx:
        yield nginx


def sign_in(page):
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")


def test_a_browser_signs_in_at_an_api_address_and_repeats_a_parameter(news, visit):
    page = visit(SimpleNamespace(url=news.url, cookies={}), "/api/query?q=kindle")
    sign_in(page)
    expect(page.locator("body")).to_contain_text("john.smith")
    page.goto("/docs")
    expect(page.locator("#Match dt:text('score') + dd")).to_contain_text("Higher is better")
    for number, comparison in enumerate(["desk=sport", "region=north", "day>2026-03-15"]):
        page.locator("#documents input[name=where]").nth(number).fill(comparison)
    with page.expect_response("**/api/documents?*") as answer:
        page.locator("#documents").get_by_role("button").click()
    assert [document["id"] for document in answer.value.json()] == ["sport16"]


def test_through_a_tls_proxy_nothing_is_left_after_signing_out(news, proxy, visit):
    bearer = f"Bearer {TOKEN}"
    answer = proxy.get("/api/query?q=oil", Host=PUBLIC_NAME, Authorization=bearer)
    assert (len(answer.json()), answer.headers["Cache-Control"]) == (10, "no-store")
    assert proxy.get("/api/query?q=oil", Host=PUBLIC_NAME).status_code == 401
    assert proxy.get("/api/query?q=oil", Host="other.test", Authorization=bearer).status_code == 400

    page = visit(SimpleNamespace(url=proxy.url, cookies={}), "/?q=oil", ignore_https_errors=True)
    sign_in(page)
    expect(heading(page)).to_have_text("20 results")
    assert [cookie["secure"] for cookie in page.context.cookies()] == [True]
    page.get_by_label("Value").fill("2026-03-01")
    page.get_by_role("button", name="Apply").click()
    expect(page).to_have_url(f"{proxy.url}/?q=oil&where=day%3D2026-03-01")

    page.get_by_role("button", name="Sign out").click()
    expect(heading(page)).to_have_text("Sign in")
    assert page.context.cookies() == []
    page.go_back()
    expect(heading(page)).to_have_text("Sign in")


def test_another_site_cannot_sign_a_visitor_out(news):
    response = httpx.post(f"{news.url}/sign-out", trust_env=False)
    assert (response.status_code, response.headers.get("Set-Cookie")) == (303, None)
