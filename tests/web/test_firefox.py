"""One visit in Firefox, through all that depends on a browser's own history, focus, forms and layout."""

import pytest

from tests.web.firefox import DOWN, ENTER, launched
from tests.web.newsroom import COMMANDS, TOKEN


@pytest.fixture(scope="package")
def firefox(tmp_path_factory):
    with launched(tmp_path_factory.mktemp("firefox")) as firefox:
        yield firefox


def test_a_visit_in_firefox(news, firefox):
    for part in _signs_in, _corrects_and_completes, _goes_back_and_forward, _reads, _filters_on_a_phone, _signs_out:
        part(firefox, news.url)


def _signs_in(firefox, url):
    firefox.resize(1100, 500)
    firefox.goto(f"{url}/api/query?q=kindle")
    firefox.expect("document.activeElement.name", "token")
    firefox.goto(f"{url}/?utm_source=mail&page=1.")
    firefox.expect("document.activeElement.name", "token")
    firefox.type(TOKEN + ENTER)
    firefox.expect("document.activeElement.name", "q")


def _corrects_and_completes(firefox, url):
    firefox.type("gover")
    firefox.expect_text(".summary .note", "Including words that start with gover")
    firefox.type("ment" + DOWN)
    firefox.expect("document.activeElement.matches('.hit:first-child a')", True)
    firefox.expect_text(".hit mark", "government")


def _goes_back_and_forward(firefox, url):
    firefox.type("/oil")
    firefox.expect_text(".hit mark", "oil")
    firefox.evaluate("scrollTo(0, 200)")
    firefox.expect("history.state?.scroll", 200)
    firefox.evaluate("$('[name=q]').select()")
    firefox.type("rugby")
    firefox.expect_text(".hit mark", "rugby")
    firefox.evaluate("addEventListener('popstate', () => (history.forward(), window.wentBack = true), {once: true})")
    firefox.evaluate("history.back()")
    state = "[window.wentBack, location.search, $('[name=q]').value, $('mark').innerText, scrollY]"
    firefox.expect(state, [True, "?q=rugby", "rugby", "rugby", 0])
    firefox.evaluate("history.back()")
    firefox.expect(state, [True, "?q=oil", "oil", "oil", 200])


def _reads(firefox, url):
    firefox.goto(f"{url}/?q=owls")
    firefox.click(".hit a")
    is_in_view = "(top => top > 0 && top < innerHeight)($('mark.current').getBoundingClientRect().top)"
    for number in 1, 2, 3:
        firefox.expect(f"[$('.matches span').innerText, {is_in_view}]", [f"{number} of 3 matches", True])
        firefox.type("n" * (number < 3))
    firefox.expect("$('.outline a').checkVisibility()", True)
    firefox.goto(f"{url}/document?id=backup.md")
    firefox.expect_text(".text", "\n".join(COMMANDS))


def _filters_on_a_phone(firefox, url):
    firefox.resize(360, 720)
    firefox.goto(f"{url}/?q=oil")
    firefox.click(".facets summary")
    for region, count in ("north", 5), ("south", 10):
        firefox.click(f"[data-key='region={region}']")
        firefox.expect("[$('h1').innerText, $('.facets').open]", [f"{count} results", True])
    firefox.expect("document.documentElement.scrollWidth <= 360", True)


def _signs_out(firefox, url):
    firefox.click("#sign-out button")
    firefox.expect("[location.search, $('h1').innerText]", ["", "Sign in"])
    firefox.evaluate("history.back()")
    firefox.expect("[location.search.includes('oil'), $('h1').innerText]", [True, "Sign in"])
