"""Clusterings and themes in Chromium, on both databases."""

import re

from playwright.sync_api import expect

from tests.web.site import PHONE, heading, titles


def test_a_chosen_clustering_stays_until_it_is_dropped(news, visit):
    news.index.cluster_fit(k=2, name="coarse")
    page = visit(news, "/themes")
    page.get_by_role("link", name="coarse").click()
    page.locator(".cards .short a").first.click()
    page.locator("dt:text('source') + dd a").click()
    page.get_by_role("link", name="docindex").click()
    page.get_by_role("link", name="API").click()
    page.get_by_role("searchbox").fill("oil")
    expect(page).to_have_url("/?q=oil&clustering=coarse")
    page.goto("/?where=desk=none&clustering=coarse")
    page.get_by_role("link", name="Remove them all").click()
    expect(page.get_by_role("link", name="Themes: coarse")).to_be_visible()

    news.index.cluster_drop("coarse")
    assert page.goto("/?q=oil&cluster=1&clustering=coarse").ok
    expect(page.get_by_role("note")).to_contain_text(['no clustering "coarse"', "has gone"])
    expect(heading(page)).to_have_text("20 results")
    for path in "/themes?", "/theme?cluster=0&", "/document?id=7&":
        assert "no clustering &#34;coarse&#34;" in news.get(f"{path}clustering=coarse").raise_for_status().text


def test_a_link_to_a_theme_outlasts_a_refit_or_says_that_it_has_gone(news, visit):
    news.index.cluster_fit(k=3, name="desks", source="stories")
    page = visit(news, "/themes?clustering=desks")
    links = page.locator(".cards .card", has_text=re.compile("barrel|rugby")).locator("h2 a")
    saved = {"rugby" in one.locator("../..").inner_text(): one.get_attribute("href") for one in links.all()}
    news.index.cluster_fit(k=2, name="desks", any_of=["desk=business", "desk=politics"])
    page.goto(saved[False])
    expect(titles(page)).to_have_text([re.compile("business")] * 10)
    assert page.goto(saved[True]).ok
    expect(page.get_by_role("note")).to_have_text("The theme that this link led to has gone.")
    news.index.cluster_drop("desks")


def test_themes_show_their_warnings_other_and_their_typical_documents_first(news, visit):
    page, themes = visit(news, "/themes"), news.index.cluster_list()
    expect(page.get_by_role("note")).to_have_text([one.replace("`", "") for one in themes.warnings])
    expect(page.get_by_role("note").first).to_contain_text("8 documents came since the fit")
    theme, term = next((one, each.term) for one in themes for each in one.terms if " " in each.term)
    page.get_by_role("link", name=term, exact=True).click()
    expect(page.get_by_role("searchbox")).to_have_value(f'"{term}"')
    page.get_by_role("searchbox").fill("")
    typical = news.index.cluster_show(theme.key, n=3, full=True).documents
    expect(titles(page).first).to_have_text(typical[0].title or typical[0].text)
    assert typical[0].id != news.index.list(1, cluster=theme.key)[0].id

    page.locator(".facets").get_by_role("link", name="Other").click()
    expect(heading(page)).to_have_text(f"{themes.other.size} documents")
    expect(page.locator(".hit .theme")).to_have_text(["Other"] * themes.other.size)


def test_map_labels_wrap_and_can_be_read_on_a_phone(news, visit):
    news.index.cluster_fit(k=3, name="named", source="stories")
    news.index.cluster_rename(0, "Complaints about late delivery", name="named")
    page = visit(news, "/themes?clustering=named", **PHONE)
    news.index.cluster_drop("named")
    for width in 360, 1280:
        page.set_viewport_size({"width": width, "height": 720})
        labels = page.locator(".map text:visible")
        expect(labels).to_contain_text(["Complaints", "about late", "delivery"])
        assert min(labels.evaluate_all("all => all.map(a => a.getAttribute('font-size') * a.getScreenCTM().a)")) > 10
