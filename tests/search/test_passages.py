"""Long documents are found by their best passage, and hits say where that is."""

import random
from dataclasses import replace

import pytest

from docindex import Document, InputError, NotFoundError
from docindex.outline import Heading, Outline
from tests.reference import RANKS, Reference, assert_best
from tests.search.test_rankings import random_text


def prose(seed, sentences=12):
    rng = random.Random(seed)
    return " ".join(f"Filler{rng.randrange(900)} follows filler{rng.randrange(900)} today." for _ in range(sentences))


def manual(id_, sections, paged=False, **details):
    """Each section is a heading and its text, and with `paged` also a page."""
    text, headings = "", []
    for title, body in sections:
        headings.append(Heading(len(text), len(text) + len(title), 1, title, title.lower().replace(" ", "-")))
        text += f"{title}\n\n{body}\n\n"
    outline = Outline([heading.start for heading in headings] * paged, headings, file_name=id_)
    return Document(id_, text, outline=outline, **details)


SECTIONS = [(f"Part {n}", prose(n)) for n in range(20)]
SECTIONS[7] = "Sharpening blades", f"{prose(7, 5)} Hold the chisel flat on the whetstone. {prose(77, 5)}"
SECTIONS[15] = "Storage", f"{prose(15, 5)} A whetstone keeps in a dry box. {prose(155, 5)}"


@pytest.mark.parametrize("rank", ["cosine", "bm25"])
def test_a_manuals_section_beats_stubs_and_the_hit_says_where_it_is(index, rank):
    book = manual("tools.pdf", SECTIONS, paged=True, link="https://shop.example/tools.pdf")
    index.add([book, *(Document(f"stub {n}", f"A chisel is for sale. {prose(n, 2)}") for n in range(9))])
    hit = index.query("sharpening a chisel on a whetstone", rank=rank, details=True)[0]
    passage = hit.passage
    assert (hit.id, passage.number, passage.page, passage.heading) == ("tools.pdf", 8, 8, "Sharpening blades")
    assert passage.text == book.text[passage.start : passage.end] and "**chisel**" in hit.snippet
    assert hit.link == "https://shop.example/tools.pdf#page=8"


@pytest.mark.parametrize("rank", RANKS)
def test_every_ranking_and_similar_show_the_passage_with_the_words(holding, rank):
    index = holding(manual("tools.md", SECTIONS, link="https://shop.example/tools"))
    for hit in *index.query("chisel", rank=rank, details=True), *index.similar(text="chisel", rank=rank, details=True):
        assert (hit.passage.heading, hit.passage.page) == ("Sharpening blades", None)
        assert hit.link == "https://shop.example/tools#sharpening-blades"


def test_passages_as_hits_may_share_a_document_which_counts_once(index):
    index.add([manual("tools.md", SECTIONS), Document("note", "Buy a whetstone", fields={"kind": "note"})])
    hits = index.query("whetstone", passages=True, count=True)
    assert sorted((hit.id, hit.passage.number) for hit in hits) == [("note", 1), ("tools.md", 8), ("tools.md", 16)]
    assert hits.total == 2
    assert index.query("whetstone", 1, passages=True, offset=1) == hits[1:2]
    assert [hit.id for hit in index.query("whetstone", passages=True, where="kind!=note")] == ["tools.md"] * 2
    with pytest.raises(InputError, match="whole documents"):
        index.query("whetstone", passages=True, rank="tfidf")


def test_operators_speak_of_whole_documents(index):
    text = f"{prose(1, 40)} chisel ends\n\nbegins here. {prose(2, 40)} mallet"
    index.add([Document("long", text), Document("short", "chisel")])
    assert "begins" not in index.query("ends", details=True)[0].passage.text
    for query in "+chisel +mallet", '"ends begins"', "chisel AND mall*":
        assert [hit.id for hit in index.query(query)] == ["long"]
    assert [hit.id for hit in index.query("chisel -mallet")] == ["short"]


def test_a_hit_shows_the_phrase_though_another_passage_scores_more(holding):
    sections = [*SECTIONS, ("Notes", "Flat, flat, flat. Chisel, chisel, chisel.")]
    index = holding(manual("tools.md", sections))
    assert index.query("chisel flat", details=True)[0].passage.heading == "Notes"
    assert "**chisel flat**" in index.query('"chisel flat"', details=True)[0].snippet


@pytest.mark.parametrize("named", [{"title": "Boiler"}, {"outline": Outline(file_name="Boiler.md")}])
@pytest.mark.parametrize("rank", ["cosine", "bm25"])
def test_a_name_counts_for_more_than_the_text(holding, named, rank):
    index = holding(Document("in text", "boiler lasts ten years"), Document("named", "lasts ten years", **named))
    assert [hit.id for hit in index.query("boiler", rank=rank)] == ["named", "in text"]


def test_a_files_name_is_found_by_query_alone(index):
    index.add([Document("a", "Lasts ten years", outline=Outline(file_name="Boiler warranty.md")), Document("b", "ten")])
    for query in "warranty", "+warranties", "warr*", '"boiler warranty"':
        hits = index.query(query, suggest=True, explain=True)
        assert [hit.id for hit in hits] == ["a"] and hits.suggestion is None
    assert [hit.id for hit in index.query("ten -boiler")] == ["b"]
    assert index.query("md") == index.query("warranty", rank="tfidf") == index.similar(text="boiler", rank="bm25") == []
    assert {term.term for term in index.terms()} == {"lasts", "ten", "years"} == set(index.to_matrix()[2])


@pytest.mark.parametrize("rank", ["cosine", "bm25"])
def test_a_table_of_contents_does_not_outrank_the_section(holding, rank):
    contents = "".join(f"Sharpening blades {n} . . . . . . . {n}\n" for n in range(5))
    index = holding(manual("tools.pdf", [("Contents", contents), *SECTIONS], paged=True))
    assert index.query("sharpening blades", rank=rank, details=True)[0].passage.page == 9


def test_passages_match_the_reference_through_replacements_removals_and_merges(index):
    def random_manual(id_):
        sections = [(f"w{rng.randrange(9)} runs", random_text(rng, 500)) for _ in range(rng.choice([1, 1, 6]))]
        return manual(f"w{id_}.md", sections, rng.random() < 0.5, title=random_text(rng, 3) or None)

    rng, reference = random.Random(0), Reference()
    for turn in range(10):
        documents = [random_manual(id_) for id_ in rng.sample(range(12), 3)]
        index.add(documents)
        reference.add(documents)
        index.remove(gone := [rng.choice(list(reference.documents))])
        reference.remove(gone)
        for rank in "cosine", "bm25":
            text = "the of" if turn == 5 else f"w{turn} {random_text(rng, 5)}"
            assert_best(index.query(text, 3, rank=rank), reference.scores(text, rank), 3)
            assert_best(index.similar(text=text, rank=rank), reference.whole_scores(text, rank))
            hits = index.query(text, 1000, rank=rank, passages=True, explain=True)
            found = {((hit.source, hit.id), hit.passage.number): hit.score for hit in hits}
            assert found == pytest.approx(reference.passage_scores(text, rank), rel=1e-5)
            assert [sum(part.score for part in hit.explanation) for hit in hits] == pytest.approx([*found.values()])


def test_expansion_takes_its_words_from_the_passage(holding):
    added = holding(manual("tools.md", SECTIONS)).query("chisel", expand=True).expansion
    assert added and all(word.term in f"sharpening blades {SECTIONS[7][1].lower()}" for word in added)


def test_show_gives_a_passage_its_neighbours_or_a_page(index):
    index.add(book := manual("tools.pdf", SECTIONS, paged=True, link="https://shop.example/t"))
    part = index.show("tools.pdf", passage=8, around=1)
    assert [passage.page for passage in part.passages] == [7, 8, 9] and part.link.endswith("#page=8")
    assert part.text == book.text[part.start : part.end] == "".join(passage.text for passage in part.passages)
    assert index.show("tools.pdf", page=8).text == "\n\n".join([*SECTIONS[7], ""])
    assert index.show("tools.pdf", passage=1, around=99).text == book.text


@pytest.mark.parametrize(
    ("name", "part", "message"),
    [
        ("tools.pdf", {"passage": 21}, "has 20 passages"),
        ("tools.pdf", {"passage": 0}, "has 20 passages"),
        ("tools.pdf", {"page": 21}, "has 20 pages"),
        ("note", {"passage": 2}, "has 1 passage,"),
        ("note", {"page": 1}, "has no pages"),
    ],
)
def test_a_part_that_does_not_exist_says_how_many_do(holding, name, part, message):
    with pytest.raises(NotFoundError, match=message):
        holding(manual("tools.pdf", SECTIONS, paged=True), Document("note", "Oil it.")).show(name, **part)


def test_pages_headings_and_names_survive_reindex_copy_and_export(index, open_index, new_location, tmp_path):
    def found(where):
        return where.query("tools whetstone", passages=True, n=3)

    index.add(manual("tools.pdf", SECTIONS, paged=True))
    before, restored = found(index), open_index()
    index.reindex()
    index.copy(copied := new_location())
    index.export(tmp_path / "saved.jsonl")
    restored.add_paths(tmp_path / "saved.jsonl")
    assert before == found(index) == found(open_index(copied)) == found(restored)


def test_another_outline_for_the_same_text_is_an_update(index):
    index.add(book := manual("tools.pdf", SECTIONS))
    assert index.query("chisel", details=True)[0].passage.page is None
    assert index.add(book).unchanged == 1
    assert index.add(manual("tools.pdf", SECTIONS, paged=True)).updated == 1
    assert index.query("chisel", details=True)[0].passage.page == 8
    with pytest.raises(InputError, match="outline"):
        index.add(replace(book, text="Cut short."))


def test_passages_may_be_limited_to_those_with_a_phrase_or_of_one_document(index):
    pages = ["fox, then red. ", "a red and a fox. ", "the quick red fox jumps. "]
    outline = Outline(pages=[0, len(pages[0]), len(pages[0] + pages[1])])
    index.add([Document("a", "".join(pages), outline=outline), Document("b", "owl fox", fields={"n": 1})])

    def found(query, **options):
        return sorted((hit.id, hit.passage.page) for hit in index.query(query, passages=True, **options))

    assert found('"red fox"') == found("fox", document="a") == [("a", 1), ("a", 2), ("a", 3)]
    assert found('"red fox"', only_phrases=True) == [("a", 3)]
    assert found('"red fox" OR owl', only_phrases=True) == [("a", 3), ("b", None)]
    assert found("fox", document="a", where="n=1") == []
    assert [hit.id for hit in index.query("fox", document="default/b", rank="tfidf")] == ["b"]
