"""The pages in a real browser."""

import re

from playwright.sync_api import expect

from tests.web.site import PHONE, heading, titles

PAGES = ["/", "/?q=room&where=rating>1", "/document?id=tablet.md&q=sound", "/themes", "/theme?cluster=0", "/docs"]


def names(hits):
    return [hit.title or hit.text for hit in hits]


def test_results_follow_the_typing_and_each_state_has_a_url(site, served, visit):
    page = visit(site)
    expect(heading(page)).to_have_text("48 documents")
    page.keyboard.type("batt")
    expect(page.locator("mark").first).to_have_text(re.compile("battery", re.IGNORECASE))
    page.keyboard.type("ery life")
    expect(page).to_have_url("/?q=battery+life")
    expected = names(served.query("battery life", full=True))
    expect(titles(page)).to_have_text(expected)
    expect(page.get_by_role("status")).to_have_text(heading(page).inner_text())

    page.go_back()
    expect(heading(page)).to_have_text("48 documents")
    expect(page.get_by_role("searchbox")).to_have_value("")
    page.go_forward()
    expect(page.get_by_role("searchbox")).to_have_value("battery life")
    page.reload()
    expect(titles(page)).to_have_text(expected)


def test_did_you_mean(site, visit):
    page = visit(site, "/?q=cofee -pastries")
    expect(page.get_by_text("Also searched for coffee")).to_be_visible()
    expect(page.locator("mark").first).to_have_text(re.compile("coffee", re.IGNORECASE))
    page.goto("/?q=room -hotel")
    expect(page.get_by_text("Left out by - or NOT")).to_be_visible()
    page.goto("/?q=%2Bcofee")
    expect(heading(page)).to_have_text("No results")
    page.get_by_role("link", name="+coffee", exact=True).click()
    expect(page.locator("mark").first).to_have_text(re.compile("coffee", re.IGNORECASE))


def test_facets_and_comparisons_narrow_and_can_be_lifted(site, served, visit):
    page = visit(site, "/?q=room+battery")
    page.get_by_role("link", name="hotel 5").click()
    expect(heading(page)).to_have_text("5 results")
    page.get_by_label("Field").select_option("rating")
    page.get_by_label("Comparison").select_option("≤")
    page.get_by_label("Value").fill("2")
    page.get_by_role("button", name="Apply").click()
    expect(heading(page)).to_have_text("2 results")

    page.get_by_role("searchbox").fill("shower battery")
    expect(heading(page)).to_have_text("1 result")
    page.get_by_label("Remove the filter place=hotel").click()
    expect(titles(page)).to_have_text(names(served.query("shower battery", full=True, where="rating<=2")))


def test_a_theme_is_a_filter(site, served, visit):
    theme = served.cluster_list()[1]
    page = visit(site)
    page.locator(".facets").get_by_role("link", name=theme.label).click()
    expect(heading(page)).to_have_text(f"{theme.size} documents")
    expect(page.locator(".hit .theme")).to_have_text([theme.label] * 10)


def test_a_bad_filter_is_explained_and_can_be_lifted(site, visit):
    page = visit(site, "/?q=room&where=colour=red")
    expect(page.get_by_role("main")).to_contain_text(re.compile("date, .*place, rating"))
    page.get_by_label("Remove the filter").click()
    expect(titles(page)).to_have_count(10)


def test_paging_shows_every_match_once(site, served, visit):
    page, seen = visit(site, "/?q=room+coffee+battery"), []
    expected = names(served.query("room coffee battery", 100, full=True))
    for number in range(1, last := -(-len(expected) // 10)):
        expect(page.locator(".pager")).to_contain_text(f"Page {number} of {last}")
        seen += titles(page).all_inner_texts()
        page.get_by_role("link", name="Next", exact=True).click()
    expect(titles(page)).to_have_text(expected[len(seen) :])
    assert seen == expected[: len(seen)] != []
    expect(page.get_by_role("link", name="Next", exact=True)).to_have_count(0)


def test_a_document_has_its_fields_theme_and_neighbours(site, served, visit):
    page = visit(site, "/?q=halved")
    titles(page).get_by_role("link").click()
    expect(page.get_by_role("article")).to_have_text("Battery life halved after the software update.")
    expect(page.locator("mark")).to_have_text("halved")
    [label] = [member.label for member in served.cluster_members() if member.id == "7"]
    expect(page.locator("dd")).to_have_text(["feedback", "7", label, "2026-02-08", "shop", "1"])
    expect(page.locator(".similar a")).to_have_text(names(served.similar("7", 5, full=True)))


def test_a_file_shows_its_title_once_and_its_lines_unwrapped(site, visit):
    page = visit(site, "/document?id=tablet.md&q=tablet+battery+life")
    expect(page.locator("mark")).to_have_text(["tablet", "Battery life"])
    assert re.fullmatch(r"A sharp screen .* costs extra\.\s*", page.locator(".text").text_content())


def test_themes_have_terms_sizes_and_typical_documents(site, served, visit):
    page = visit(site, "/themes")
    for card, theme in zip(page.locator(".cards .card").all(), served.cluster_list(), strict=True):
        expect(card.get_by_role("heading")).to_have_text(theme.label)
        expect(card).to_contain_text(f"{theme.size} documents")
        expect(card.get_by_label("Terms").get_by_role("link")).to_have_text([each.term for each in theme.terms])
        typical = served.cluster_show(theme.cluster, n=3, full=True).documents
        expect(card.get_by_label("Typical documents").get_by_role("link")).to_have_text(names(typical))

    page.get_by_role("link", name="coarse").click()
    expect(heading(page)).to_have_text("2 themes in 48 documents")
    page.locator(".cards h2 a").last.click()
    expect(titles(page)).to_have_text(names(served.cluster_show(1, n=10, name="coarse", full=True).documents))
    page.get_by_role("searchbox").fill("tea")
    expect(page).to_have_url("/?q=tea&clustering=coarse")


def test_a_dot_on_the_map_opens_its_document(site, served, visit):
    page = visit(site, "/themes")
    expect(page.locator(".point")).to_have_count(48)
    page.locator(".point", has_text="Ten-inch tablet").click()
    expect(heading(page)).to_have_text("Ten-inch tablet")
    page.go_back()
    page.locator(".island.c1").click()
    expect(page).to_have_url(f"/theme?cluster={served.cluster_list()[1].key}")


def test_the_keyboard_is_enough(site, served, visit):
    page = visit(site, "/themes")
    page.locator(".point[tabindex='0']").focus()
    visited = set()
    for key in "ArrowLeft", "ArrowUp", "ArrowRight", "ArrowDown":
        page.keyboard.press(key)
        visited.add(page.locator(".point:focus").get_attribute("href"))
    assert len(visited) > 1

    page.keyboard.type("/espresso")
    expect(page).to_have_url("/?q=espresso")
    for key in "ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp", "Enter":
        page.keyboard.press(key)
    expect(heading(page)).to_have_text(names(served.query("espresso", full=True))[1])
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_focused()


def test_pages_work_without_javascript(site, visit):
    page = visit(site, java_script_enabled=False)
    page.get_by_role("searchbox").fill("halved")
    page.keyboard.press("Enter")
    expect(page.locator("mark")).to_have_text("halved")


def test_every_page_fits_a_phone_and_loads_only_from_its_server(site, visit):
    page = visit(site, **PHONE)
    page.get_by_text("Filters", exact=True).tap()
    page.get_by_role("link", name="feedback 18").tap()
    expect(heading(page)).to_have_text("18 documents")
    for path in PAGES:
        assert page.goto(path).ok
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path


def test_colours_follow_the_system(site, visit):
    body = visit(site).locator("body")
    for scheme in "light", "dark":
        body.page.emulate_media(color_scheme=scheme)
        colours = body.evaluate("body => [getComputedStyle(body).backgroundColor, getComputedStyle(body).color]")
        page, ink = (sum(map(int, re.findall(r"\d+", colour))) / 3 for colour in colours)
        assert (page - ink if scheme == "light" else ink - page) > 180


def test_the_api_can_be_tried_from_its_manual(site, visit):
    page = visit(site, "/docs")
    page.locator("#query input[name=q]").fill("halved")
    page.locator("#query").get_by_role("button").click()
    expect(page.locator("body")).to_contain_text("Battery life **halved**")


def test_only_the_filtered_documents_decide_whether_a_word_is_completed(site, served):
    assert served.query("bath") and not served.query("bath", source="feedback")
    [hit, *_] = served.query("bath*", source="feedback")
    assert f"id={hit.id}&" in site.get("/?q=bath&source=feedback").text
