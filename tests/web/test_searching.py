"""The search page in Chromium, on both databases."""

import re

from playwright.sync_api import expect

from tests.sql import execute
from tests.web.newsroom import LONG_RECORD
from tests.web.site import PHONE, heading, titles


def search(page, text):
    """As by pasting, without Enter."""
    page.get_by_role("searchbox").fill(text)
    expect(page).to_have_title(f"{text} · docindex")


def choose(page, label):
    page.locator(".facets").get_by_role("link", name=label).click()
    expect(page.get_by_role("main")).not_to_have_attribute("aria-busy", "true")


def test_slips_are_corrected_and_unfinished_words_completed(news, visit):
    page, corrected, completed = visit(news), "Also searched for", "Including words that start with"
    for typed, note, marked in [
        ("kindel", f"{corrected} kindle", "kindle"),
        ("arsenel", f"{corrected} arsenal", "arsenal"),
        ("goverment", f"{corrected} government", "government"),
        ("gover", f"{completed} gover", "govern"),
        ("finan", f"{completed} finan", "finan"),
    ]:
        search(page, typed)
        expect(page.locator(".summary .note")).to_have_text([note])
        expect(page.locator(".hit mark").first).to_have_text(re.compile(f"^{marked}", re.IGNORECASE))
    expect(heading(page)).to_have_text("21 results")
    page.goto("/?q=finan&where=desk!=business")
    expect(titles(page)).to_have_text(["Finan vote"])
    expect(page.locator(".summary .note")).to_have_count(0)


def test_stray_parameters_break_no_page(news, visit):
    page = visit(news, "/?q=coach&utm_source=mail&page=1&page=3.&rank=best")
    expect(page.locator(".pager")).to_contain_text("Page 3 of 3")
    expect(page.get_by_role("note")).to_have_text("Ignored in the address: rank=best")
    assert "has gone" not in news.get("/theme?cluster=0).").text
    assert page.goto("/api/health?_=1&from=monitor").ok
    assert news.api("query", q="oil", _=1, utm_source="mail")
    for path in "/", "/themes", "/theme", "/document", "/docs":
        for stray in "page=-1", "page=x&at=9999999", "passage=99", "page=99", "cluster=" + "9" * 30, "%ff=%00&&=":
            assert news.get(f"{path}?id=7&{stray}").status_code == 200, (path, stray)


def test_back_and_forward_show_each_search_where_it_was_left(news, visit):
    page = visit(news, viewport={"width": 900, "height": 400})
    search(page, "oil")
    page.evaluate("scrollTo(0, 300)")
    page.evaluate(
        "box => { box.value = 'rugby'; box.dispatchEvent(new Event('input')) }", page.query_selector("[name=q]")
    )
    expect(page).to_have_url("/?q=rugby")

    held = []
    page.route("**/?q=oil", lambda route: held.append(route), times=1)
    with page.expect_request("**/?q=oil"):
        page.go_back()
    with page.expect_event("requestfailed"):
        page.go_forward()
    expect(page.get_by_role("main")).not_to_have_attribute("aria-busy", "true")
    expect(page.get_by_role("searchbox")).to_have_value("rugby")
    expect(page.locator("mark").first).to_have_text("rugby")

    page.go_back()
    expect(page.locator("mark").first).to_have_text("oil")
    assert page.evaluate("scrollY") == 300


def test_a_slow_answer_shows_as_busy_and_down_waits_for_it(news, visit):
    page, held = visit(news, "/?q=oil"), []
    page.route("**/?q=rugby", lambda route: held.append(route))
    with page.expect_request("**/?q=rugby"):
        page.get_by_role("searchbox").fill("rugby")
    page.keyboard.press("ArrowDown")
    expect(page.get_by_role("main")).to_have_attribute("aria-busy", "true")
    expect(page.get_by_role("main")).to_have_css("opacity", "0.35")
    held[0].continue_()
    expect(page.locator(".hit h2 a", has_text="sport").first).to_be_focused()
    expect(page.get_by_role("main")).to_have_css("opacity", "1")


def test_an_outage_keeps_the_query_and_filters_and_ends_by_itself(news, visit):
    page = visit(news, "/docs")
    page.clock.install()
    execute(news.location, "ALTER TABLE state RENAME TO away")
    try:
        assert page.goto("/?q=oil&where=region=north").status == 503
        expect(page.get_by_role("searchbox")).to_have_value("oil")
        page.get_by_role("searchbox").fill("rugby")
        expect(page).to_have_url("/?q=rugby&where=region%3Dnorth")
    finally:
        execute(news.location, "ALTER TABLE away RENAME TO state")
    page.clock.fast_forward(5_000)
    expect(heading(page)).to_have_text("5 results")

    page.route("**/?q=vote*", lambda route: route.fulfill(status=502, body="Bad Gateway"), times=1)
    page.get_by_role("searchbox").fill("vote")
    expect(page.get_by_role("main")).to_contain_text("cannot be reached")
    page.clock.fast_forward(5_000)
    expect(page.locator("mark").first).to_have_text("vote")


def test_errors_name_no_flags_and_a_filter_can_be_corrected(news, visit):
    page = visit(news, "/?q=oil&where=region=North")
    expect(page.get_by_text("Only the letter case differs").get_by_role("link")).to_have_text("region=north")
    expect(page.get_by_label("Value")).to_have_value("North")
    page.get_by_label("Value").fill("south")
    page.keyboard.press("Enter")
    expect(page).to_have_url("/?q=oil&where=region%3Dsouth")
    for path in "/?where=source=x", "/?pick=x", "/?q=oil&rank=meaning", "/document?id=%23%23", "/document?id=files":
        assert page.goto(path).status in (400, 404)
        assert not re.search("`|--|docindex|shell", page.get_by_role("main").inner_text()), path
        page.get_by_role("main").get_by_role("link", name=re.compile("Search without|See all")).click()
        expect(titles(page)).to_have_count(10)


def test_records_are_headed_by_their_words_and_a_source_has_its_own_facets(news, visit):
    page = visit(news)
    expect(page.locator(".facets h2", has_text="team")).to_have_count(0)
    choose(page, "tickets 4")
    expect(titles(page)).to_have_text([LONG_RECORD[:33], "My kindle froze", "Refund", "Kindle refund"])
    expect(page.locator(".snippet").first).to_have_text(re.compile(r"^\s*Nobody answered"))
    expect(page.locator(".facets section", has_text="team").get_by_role("link")).to_have_text(["a 2", "b 2"])
    expect(page.get_by_role("link", name="Open the original").nth(1)).to_have_attribute(
        "href", "https://desk.test/john.smith"
    )
    choose(page, "files 3")
    expect(titles(page).filter(has_text="README")).to_have_count(1)


def test_several_values_dates_order_and_ranking(news, visit):
    page = visit(news, "/?q=oil+rugby+election")
    for label, count in ("north 15", 15), ("south 15", 30), ("sport 10", 10), ("business 10", 20), ("east 10", 30):
        choose(page, label)
        expect(heading(page)).to_have_text(f"{count} results")
    dates = page.locator(".dates", has=page.get_by_role("heading", name="day"))
    for since in "2026-03-02", "2026-03-05":
        dates.get_by_label("From").fill(since)
        dates.get_by_label("Until").fill("2026-03-06")
        dates.get_by_role("button").click()
        expect(page.locator(".applied", has_text="day")).to_have_text([f"day>={since}", "day<=2026-03-06"])
    page.get_by_label("Order").select_option("day: newest first")
    expect(titles(page)).to_have_text([re.compile(f" {n}$") for n in (5, 5, 4, 4)])

    page.goto("/?q=coach+vote")
    page.get_by_label("Ranking").select_option("counts")
    hits = news.index.query("coach vote", rank="counts", full=True)
    expect(page).to_have_url("/?rank=counts&q=coach+vote")
    expect(titles(page)).to_have_text([hit.title or hit.text for hit in hits])


def test_filters_are_near_by_keys_and_stay_open_on_a_phone(news, visit):
    page = visit(news, "/?q=oil", **PHONE)
    page.get_by_role("searchbox").focus()
    for _ in range(len(["Search", "Themes", "API", "Sign out", "Skip to the results", "Filters"])):
        page.keyboard.press("Tab")
    expect(page.get_by_text("Filters", exact=True)).to_be_focused()
    page.keyboard.press("Enter")
    for label, count in ("north", 5), ("south", 10):
        page.get_by_role("link", name=f"{label} 5").tap()
        expect(heading(page)).to_have_text(f"{count} results")
        expect(page.get_by_role("link", name=f"{label} 5")).to_be_focused()
