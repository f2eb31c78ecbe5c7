import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docindex import Document
from docindex.analysis.languages import make_analyzer
from docindex.search.highlighting import Matcher, _all_tokens
from docindex.search.snippets import WIDTH

FILLER = "Nothing much happens in this sentence. "


def marked(hit):
    return [text for text, is_match in hit.snippet_parts() if is_match]


@pytest.mark.parametrize(
    ("text", "query", "snippet"),
    [
        ("The batteries\n\n  died.", "battery", "The **batteries** died."),
        ("Battery life, at last", "life battery", "**Battery life**, at last"),
        ("concatenate a cat", "cat", "concatenate a **cat**"),
        ("we can open canned beans", "canned", "we can open **canned** beans"),
        ("a fear of bank of America", '"bank of america"', "a fear of **bank of America**"),
        ("the red hen", "the hen -fox", "the red **hen**"),
        ("Running, runner, ruin", "run*", "**Running**, **runner**, ruin"),
        ("the baker’s oven", "baker", "the **baker’s** oven"),
        ("set max_retry_count. Count on", "max retry count", "set **max_retry_count**. **Count** on"),
        ("Use C++ or C.", "c++", "Use **C++** or C."),
        ("a cre\u0300me \ufb01lter here", "crème filter", "a **cre\u0300me \ufb01lter** here"),
        ("黒猫が寝る。猫も", "黒猫", "**黒猫**が寝る。猫も"),
        ("배터리가 오래 갑니다", "배터리", "**배터리**가 오래 갑니다"),
        ("skies are dying", "sky die", "**skies** are **dying**"),
    ],
)
def test_exactly_the_matches_are_marked(holding, text, query, snippet):
    assert holding(text).query(query, details=True)[0].snippet == snippet


def test_asterisks_of_the_text_are_not_taken_for_marks(holding):
    hit = holding("**bold** ink").query("ink", details=True)[0]
    assert hit.snippet_parts() == [("**bold** ", False), ("ink", True)]


@pytest.mark.parametrize("filler", [FILLER, "Überhaupt nichts passiert. "])
@pytest.mark.parametrize("query", ["walnut table", '"walnut table"'])
def test_the_best_passage_is_found_at_the_end_of_a_very_long_document(holding, filler, query):
    text = f"A walnut. {filler * 60} A table. {filler * 60}" * 300 + f"One walnut table is left. {filler * 20}"
    hit = holding(text).query(query, details=True)[0]
    assert "One **walnut table** is left." in hit.snippet
    assert hit.snippet.startswith("… ") and hit.snippet.endswith(" …")
    assert len(hit.snippet) < 1.5 * WIDTH


def test_text_without_spaces_is_cut_too(holding):
    hit = holding("あいうえお" * 5_000 + "黒猫" + "かきくけこ" * 5_000).query("黒猫", details=True)[0]
    assert marked(hit) == ["黒猫"]
    assert len(hit.snippet) < 1.5 * WIDTH


def test_the_title_is_shown_only_if_it_alone_matches(holding):
    index = holding(Document("a", "It boils fast.", "Kettle"), Document("b", "Toaster\n\nIt burns bread.", "Toaster"))
    snippets = [index.query(query, details=True)[0].snippet for query in ("kettle", "boils", "toaster", "bread")]
    assert snippets == [
        "**Kettle** — It boils fast.",
        "It **boils** fast.",
        "**Toaster** — It burns bread.",
        "It burns **bread**.",
    ]


def test_the_plain_analyser_marks_whole_pieces(holding):
    assert marked(holding("Don't re-run it", analyzer="plain").query("rerun", details=True)[0]) == ["re-run"]


WORDS = [
    "run",
    "Running",
    "skies",
    "sky",
    "dying",
    "lying",
    "happy",
    "happily",
    "can",
    "c++",
    "c#",
    "c",
    "3.1",
    "3",
    "1",
]
TEXTS = st.lists(st.sampled_from([*WORDS, *" .'’-_(—…", " ", " ", "'s", "'t"]), max_size=12).map("".join)


@settings(max_examples=400)
@given(TEXTS, st.lists(st.sampled_from([*WORDS, "s", "t"]), min_size=1, max_size=4))
def test_matches_are_the_places_where_the_analyser_finds_the_terms(text, words):
    analyzer = make_analyzer()
    terms = dict.fromkeys(analyzer.terms([word.lower() for word in words]), 1.0)
    found = Matcher(analyzer, terms, ()).find(text)
    assert [term for _, _, term in found] == [term for term in analyzer.all_terms(text) if term in terms]
    assert all(analyzer.all_terms(text[start:end]) == [term] for start, end, term in found)


SCRIPTS = [
    "손흥민",
    "흥",
    "黒猫",
    "が",
    "か\u3099",
    "café",
    "cafe",
    "Straße",
    "ＵＳＢ",
    "usb",
    "ภาษา",
    "12",
    "500",
    "häuser",
]
MIXED = st.lists(st.sampled_from([*SCRIPTS, *" 。，（·'\u202f\u00ad", " ", " "]), max_size=10).map("".join)


@settings(max_examples=500)
@given(MIXED, st.lists(st.sampled_from(SCRIPTS), min_size=1, max_size=3), st.sampled_from(["english", "german"]))
def test_needles_and_pieces_find_what_analysing_the_whole_text_finds(text, words, language):
    analyzer = make_analyzer(language=language)
    terms = dict.fromkeys(analyzer.all_terms(" ".join(words)), 1.0)
    whole = sorted(token[:3] for token in _all_tokens(analyzer, text) if token[2] in terms)
    in_pairs = {character for term in terms if analyzer.is_pair(term) for character in term}
    assert Matcher(analyzer, terms, ()).find(text) == ([one for one in whole if one[2] not in in_pairs] or whole)
