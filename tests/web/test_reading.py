"""A document's page in Chromium, on both databases."""

import socket

from playwright.sync_api import expect

from tests.web.newsroom import COMMANDS, EXPENSES, OWL_PAGES, PAGES
from tests.web.site import titles


def page_of(mark):
    return mark.evaluate(
        """mark => [...document.querySelectorAll("[data-page]")].findLast(
            page => page.compareDocumentPosition(mark) & Node.DOCUMENT_POSITION_FOLLOWING).dataset.page"""
    )


def test_a_hit_opens_at_its_passage_and_leads_from_match_to_match(news, visit):
    page = visit(news, '/?q="owls nest"')
    expect(page.locator(".place")).to_have_text("page 3 Chapter 3")
    titles(page).get_by_role("link").click()
    current, matches = page.locator("mark.current"), page.get_by_label("Matches", exact=True)
    expect(page.locator(".passage mark")).to_have_text("Owls nest")
    expect(page.get_by_label("Outline").locator("[aria-current]")).to_have_text("Chapter 3")
    expect(page.locator("dt:text('link') + dd a")).to_have_attribute("href", "https://docs.test/birds.pdf#page=3")
    for key, number in ("Shift", 1), ("n", 2), ("n", 3), ("n", 1), ("p", 3), ("p", 2):
        page.keyboard.press(key)
        expect(matches).to_contain_text(f"{number} of 3 matches")
        expect(current).to_be_in_viewport()
        assert page_of(current) == str(OWL_PAGES[number - 1])
        page.wait_for_load_state()


def test_the_outline_and_a_page_number_lead_anywhere(news, visit):
    page = visit(news, "/document?id=birds.pdf&page=50")
    expect(page.get_by_role("heading", name="Chapter 50", exact=True)).to_be_in_viewport()
    expect(page.locator(".pager")).to_contain_text(f"to {PAGES} of {PAGES}")
    for chapter in "Chapter 55", "Chapter 20":
        page.get_by_label("Outline").get_by_role("link", name=chapter).click()
        expect(page.get_by_role("heading", name=chapter, exact=True)).to_be_in_viewport()


def test_matches_can_be_followed_without_javascript(news, visit):
    page = visit(news, "/document?id=birds.pdf&q=owl", java_script_enabled=False)
    for number in 1, 2:
        page.get_by_label("Next match").click()
        expect(page.get_by_label("Matches", exact=True)).to_contain_text(f"{number} of 3 matches")


def test_lines_stay_lines_and_each_original_is_named(news, visit):
    page, [folder] = visit(news, "/docs"), [one.place["path"] for one in news.index.sources() if one.name == "files"]
    for name, lines in ("expenses.eml", EXPENSES), ("backup.md", COMMANDS):
        page.goto(f"/document?id={name}")
        assert "\n".join(lines) in page.locator(".text").inner_text()
        expect(page.locator(".original span")).to_have_text(f"{folder}/{name} on {socket.gethostname()}")
    page.goto("/document?id=7")
    expect(page.locator(".original")).to_contain_text("a program added it")
    expect(page.locator("dt:text('url') + dd a")).to_have_attribute("href", "https://desk.test/7")
