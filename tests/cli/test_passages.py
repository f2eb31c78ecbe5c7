"""A folder's manuals, from `add` to the page or heading that a hit leads to."""

from pathlib import Path

import pytest

from tests.formats.samples import pdf

FILLER = "Wipe the housing with a damp cloth now and then. " * 30


@pytest.fixture
def manuals(docindex):
    (folder := Path("manuals")).mkdir()
    pages = [[(20, "Oven")], [(16, "Cleaning"), (10, "Wipe the door.")], [(16, "Timer"), (10, "Turn the dial twice.")]]
    (folder / "oven.pdf").write_bytes(pdf(pages, [("Cleaning", 1), ("Timer", 2)]))
    sections = "".join(f"## {name}\n\n{FILLER}\n\n" for name in ("Filling", "Storing", "Descaling it"))
    (folder / "kettle.md").write_text(f"# Kettle\n\n{sections}")
    (folder / "Boiler warranty.txt").write_text("Five years, parts and labour.")
    assert docindex("add", folder, "--link", "https://example.org/{path}").status == 0
    return docindex


def test_a_hit_leads_to_its_page(manuals):
    [hit] = manuals("query", "dial", "--json").json
    assert (hit["passage"]["page"], hit["passage"]["heading"]) == (3, "Timer")
    assert hit["link"] == "https://example.org/oven.pdf#page=3"
    assert "page 3  Timer\n" in manuals("query", "dial").out
    assert manuals("query", "dial", "--csv").out.endswith(",Timer,3\r\n")


def test_a_hit_leads_to_its_heading(manuals):
    [hit] = manuals("query", "descaling", "--json", "--full").json
    passage = hit["passage"]
    assert hit["link"] == "https://example.org/kettle.md#descaling-it"
    assert hit["text"][passage["start"] : passage["end"]] == passage["text"]
    assert passage["text"].startswith("Descaling it")


def test_a_file_is_found_by_its_name(manuals):
    assert manuals("query", "warranty", "--ids").out == "Boiler warranty.txt\n"
    assert "warranty" not in manuals("terms").out


def test_passages_as_hits(manuals):
    hits = manuals("query", "damp", "--passages", "--json").json
    assert {hit["id"] for hit in hits} == {"kettle.md"}
    assert {hit["passage"]["heading"] for hit in hits} == {"Filling", "Storing", "Descaling it"}


def test_show_prints_only_the_part(manuals):
    page = manuals("show", "oven.pdf", "--page", 2).out
    assert "Wipe the door." in page and "dial" not in page
    assert "dial" in manuals("show", "oven.pdf", "--passage", 2, "--around", 1).out
    status, _, error = manuals("show", "oven.pdf", "--page", 4)
    assert status and "has 3 pages" in error
