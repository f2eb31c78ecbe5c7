import pytest
from playwright.sync_api import expect, sync_playwright

from docindex import Index
from tests.programs import find_program
from tests.servers import HOST
from tests.web.newsroom import PUBLIC_NAME, TOKEN, fill
from tests.web.site import EXAMPLES, serving

expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    """Serves the examples: 30 reviews and 18 rows of feedback, in two clusterings. Tests must not change it."""
    location = str(tmp_path_factory.mktemp("site") / "docindex.db")
    with Index(location, create=True) as index:
        index.add_paths([EXAMPLES / "reviews", EXAMPLES / "feedback.csv"])
        index.cluster_fit(k=3)
        index.cluster_fit(k=2, name="coarse")
    with serving(location) as site:
        yield site


@pytest.fixture(scope="package")
def served(site):
    """The index that `site` serves."""
    with Index(site.location) as index:
        yield index


@pytest.fixture(scope="package", params=["sqlite", "postgres"])
def news(request, tmp_path_factory):
    """Serves the newsroom's documents to those with the token. Its client has that, and `news.index` is the index."""
    folder = tmp_path_factory.mktemp("news")
    location = request.getfixturevalue("postgres").create_database() if request.param == "postgres" else folder / "db"
    with Index(location, create=True) as index:
        fill(index, folder)
        with serving(str(location), "--allow-host", PUBLIC_NAME, DOCINDEX_TOKEN=TOKEN) as site:
            site.index = index
            site.post("/", data={"token": TOKEN})
            yield site
            assert "Traceback" not in site.stop()


@pytest.fixture(scope="package")
def browser():
    """Playwright keeps an event loop running in this thread, so it ends with this package's tests."""
    with sync_playwright() as playwright:
        no_other_hosts = f"--host-resolver-rules=MAP {PUBLIC_NAME} {HOST}, MAP * ~NOTFOUND, EXCLUDE {HOST}"
        arguments = ["--disable-background-networking", "--no-proxy-server", no_other_hosts]
        yield playwright.chromium.launch(executable_path=find_program("chromium-headless-shell"), args=arguments)


@pytest.fixture
def visit(browser):
    """Opens a server's page in a new profile, with the cookies of the server's client.

    A script error, a dialog or a request elsewhere fails the test.
    """
    contexts, faults = [], []

    def visit_(site, path="/", **options):
        contexts.append(browser.new_context(base_url=site.url, **options))
        contexts[-1].add_cookies(
            [{"name": name, "value": site.cookies[name], "url": site.url} for name in site.cookies]
        )
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith(f"{site.url}/") or faults.append(request.url))
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.goto(path)
        return page

    yield visit_
    for context in contexts:
        context.close()
    assert faults == []
