from docindex import Document, Heading, Outline
from docindex.search import in_document

PAGES = [f"Part {n}\n\n" + "Plain filler. " * 200 + "Grüne owls nest here.\n" * (n % 2) for n in range(6)]
TEXT = "".join(PAGES)
STARTS = [TEXT.index(page) for page in PAGES]
HEADINGS = [Heading(start, start + 6, 1, f"Part {n}") for n, start in enumerate(STARTS)]


def test_contents_and_matches_are_offsets_into_the_text(index, monkeypatch):
    index.add([Document("other", "owl"), Document("book", TEXT, outline=Outline(STARTS, HEADINGS))])
    contents = index.contents("book")
    assert (contents.pages, contents.headings) == (STARTS, HEADINGS)
    assert contents.passages[7] == index.show("book", passage=8).start
    matches = index.matches('grüne "owl nest" -fig', "book")
    assert ([TEXT[start:end] for start, end in matches.spans], matches.is_complete) == (["Grüne owls nest"] * 3, True)
    assert index.matches("", "book").spans == index.matches("filler", "other").spans == []

    monkeypatch.setattr(in_document, "MAX_SEARCHED", 1_400)
    some = index.matches("grüne owl nest", "book", near=len(TEXT))
    assert (some.spans[-1], some.is_complete) == (matches.spans[-1], False)
