"""Whatever a document holds is shown as text, and however large it is, answers are bounded."""

import pytest
from playwright.sync_api import expect

from docindex import Document, Index
from docindex.web.pages.view import VIEW_CHARACTERS
from tests.web.site import serving

MARKUP = "\"'></title></svg><i data-made>x</i><script>alert(1)</script>{{7*7}}"
IDS = ["=1+1", "a b/../c?d=e&f#g%41+", " padded ", "배터리\\é", "line\nbreak", "default/0"]
LINKS = [
    "javascript:alert(1)",
    " JaVa\tScript:alert(1)",
    "data:text/html,<i data-made>",
    "//other.test",
    "\x01http://a",
]
VALUES = ["a=b", ">5", ' "quoted" ', "wow!", "", True, 2.5, "z" * 300]
BOOK = "".join(f"Line {number} of the book.\n" for number in range(60_000)) + "The late phrase."


@pytest.fixture(scope="module")
def strange(tmp_path_factory):
    location = str(tmp_path_factory.mktemp("strange") / "docindex.db")
    with Index(location, create=True) as index:
        index.add(
            Document(f"{MARKUP}{n}", f"ink {MARKUP} **stars**", MARKUP, {"<i data-made>": 1, "note": MARKUP}, "<i>'\"")
            for n in range(2)
        )
        index.add(Document(f"{n}", "ink pot", fields={"note": "plain"}, link=link) for n, link in enumerate(LINKS))
        index.add([Document("web", "paper", link=f"https://other.test/{MARKUP}")])
        index.add(Document(id_, f"quill {n}", source="ids") for n, id_ in enumerate(IDS))
        index.add(Document(f"v{n}", "value", fields={"odd": value}) for n, value in enumerate(VALUES * 2))
        index.add([Document("book", BOOK, "W" * 5_000, {"blob": "x" * (33 << 20)}, "large")])
        index.cluster_fit(k=2, source=["<i>'\"", "ids"])
        index.cluster_rename(0, MARKUP)
        index.cluster_rename(1, f"{MARKUP}!")
    with serving(location) as site:
        yield site


def test_markup_stays_text_on_every_page(strange, visit):
    page = visit(strange)
    for path, parameters in [
        ("/", {}),
        ("/", {"q": "ink"}),
        ("/", {"q": MARKUP, "where": f"note={MARKUP}"}),
        ("/", {"where": MARKUP}),
        ("/", {"source": MARKUP}),
        ("/document", {"id": f"{MARKUP}0", "q": "script"}),
        ("/document", {"id": "web"}),
        ("/document", {"id": f"{MARKUP} is missing"}),
        ("/themes", {}),
        ("/themes", {"clustering": MARKUP}),
        ("/theme", {"cluster": 1}),
    ]:
        page.goto(str(strange.build_request("GET", path, params=parameters).url))
        assert "<i data-made>x</i>" in page.get_by_role("main").inner_text(), path
        assert page.locator("[data-made], body script").count() == 0


def test_markup_stays_text_while_typing(strange, visit):
    page = visit(strange)
    page.get_by_role("searchbox").fill("+ink +alert")
    expect(page.locator(".hit")).to_have_count(2)
    expect(page.locator(".snippet").first).to_contain_text(f"ink {MARKUP} **stars**")
    expect(page.locator(".snippet").first.locator("mark")).to_have_text(["ink", "alert"])
    assert page.locator("[data-made], body script").count() == 0


def test_only_web_addresses_become_links(strange, visit):
    page = visit(strange, "/document?id=web")
    assert page.locator("dt:text('link') + dd a").get_attribute("href") == f"https://other.test/{MARKUP}"
    for number, link in enumerate(LINKS):
        page.goto(f"/document?source=default&id={number}")
        assert page.locator("dt:text('link') + dd").text_content() == link
        assert page.locator("dt:text('link') + dd a").count() == 0
    page.goto("/?q=pot+paper")
    expect(page.locator(".hit")).to_have_count(len(LINKS) + 1)
    assert page.get_by_role("link", name="Open the original").count() == 1


def test_the_browser_is_told_to_run_nothing_else(strange):
    for path in "/", "/api/query?q=ink", "/nothing":
        headers = strange.get(path).headers
        assert headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
        assert headers["X-Content-Type-Options"] == "nosniff"


def test_any_id_leads_to_its_document(strange, visit):
    page = visit(strange, "/?source=ids")
    for number, link in enumerate(page.locator(".hit h2 a").evaluate_all("links => links.map(a => a.href)")):
        page.goto(link)
        expect(page.get_by_role("heading", level=1)).to_have_text(f"quill {number}")
    assert number == len(IDS) - 1


def test_any_value_in_a_facet_keeps_the_documents_that_it_counted(strange, visit):
    page = visit(strange, "/?q=value")
    links = page.locator(".facets section:has(h2:text('odd')) a").evaluate_all("links => links.map(a => a.href)")
    assert len(links) == len(VALUES) - 2  # Neither nothing nor a very long value makes a label.
    for link in links:
        page.goto(link)
        expect(page.get_by_role("heading", level=1)).to_have_text("2 results")


def test_a_long_text_is_shown_in_pages_with_nothing_lost(strange, visit):
    page = visit(strange, "/document?id=book")
    first = page.locator(".text").text_content()
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".pager")).to_contain_text("Page 2 of")
    second = page.locator(".text").text_content()
    assert BOOK.startswith(first + second)
    assert second.startswith("Line")


def test_answers_about_a_huge_document_are_bounded(strange):
    assert len(strange.get("/document?id=book").content) < 2 * VIEW_CHARACTERS
    assert len(strange.get("/?q=late").content) < 20_000
    refused = strange.get("/api/query?q=late")
    assert refused.status_code == 400
    assert "32 MB" in refused.json()["error"]


def test_long_words_do_not_widen_a_phone_page(strange, visit):
    page = visit(strange, "/docs", viewport={"width": 320, "height": 640})
    for path in "/", "/?q=late", "/document?id=book", "/document?id=web", "/themes":
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, path
