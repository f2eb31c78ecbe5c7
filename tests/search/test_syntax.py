import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docindex import Document, InputError
from docindex.search.lexer import MAX_DEPTH, MAX_PREFIXES
from docindex.search.syntax import MAX_QUERY_LENGTH

PIECES = [
    *"()\"“”„+-*:\\'_%. \x00\ud800\u0301\U0010ffff",
    " AND ",
    " OR ",
    " NOT ",
    "NOT",
    "tea",
    "the",
    "黒猫",
    "™",
    "㈱",
    "İ",
]
QUERIES = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join)


@pytest.mark.parametrize("analyzer", ["standard", "plain"])
def test_any_text_is_a_query(open_index, analyzer):
    index = open_index(analyzer=analyzer)
    index.add(
        [Document("a", "the tea 黒猫 İ ㈱", "Tea™"), Document("b", "not and or _x \u0301 teas"), Document("c", "")]
    )

    @settings(max_examples=120)
    @given(QUERIES, st.booleans())
    def ask(text, match_all):
        hits = index.query(text, match_all=match_all, details=True, explain=True, suggest=True, expand=not match_all)
        assert all(hit.score > 0 for hit in hits)
        index.query_many([text], match_all=match_all, plain=True)
        index.similar(text=text)
        index.terms(prefix=text)

    ask()


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("red fox", "0 1 2"),
        ("red AND fox", "0"),
        ("+red fox", "0 1"),
        ("red -fox", "1"),
        ("red NOT fox", "1"),
        ("red AND NOT fox", "1"),
        ("NOT fox red", "1"),
        ("NOT NOT fox red", "0 2"),
        ("red AND fox OR blue AND hen", "0 3"),
        ("red AND (fox OR hen)", "0 1"),
        ("hen -(red OR fox)", "3"),
        ("red OR blue -fox", "1 3"),
        ('"red fox" OR "blue hen"', "0 3"),
        ('hen "red fox"', "0"),
        ('red -"red fox"', "1"),
        ('"fox red"', ""),
        ("bl* -fo*", "3"),
        ("red-fox", "0 1 2"),
        ("+red-fox", "0"),
        ("red and fox", "0 1 2"),
        ("((red) AND fox", "0"),
        ("red () AND fox", "0"),
    ],
)
def test_operators(holding, query, found):
    index = holding("red fox", "red hen", "blue fox", "blue hen")
    assert sorted(hit.id for hit in index.query(query)) == found.split()


def test_match_all_requires_each_word_but_stop_words_and_alternatives(holding):
    index = holding("red fox", "red hen", "blue fox")
    assert [hit.id for hit in index.query("the red fox", match_all=True)] == ["0"]
    assert [hit.id for hit in index.query("red fox OR hen", match_all=True)] == ["1", "0"]


def test_plain_queries_have_no_operators(holding):
    index = holding("red fox", "red hen")
    assert index.query_many(['-red "hen fox"'], plain=True) == [index.query("red hen fox")]
    assert index.query_many(["red -fox"], plain=True, match_all=True) == [index.query("+red +fox")]


def test_a_prefix_may_start_with_an_underscore_under_the_plain_analyser(holding):
    assert [hit.id for hit in holding("__init__", "init", analyzer="plain").query("__in*")] == ["0"]


def test_queries_at_the_limits_are_answered(holding):
    index = holding("tea")
    assert index.query("(x OR " * MAX_DEPTH + "tea" + ")" * MAX_DEPTH)
    assert index.query("te* " * MAX_PREFIXES)
    for piece in "tea ", "(", "tea OR ", "NOT NOT ", "+tea ", '"tea" ', "x":
        assert index.query(piece * ((MAX_QUERY_LENGTH - 4) // len(piece)) + " tea", details=True, suggest=True)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("(" * (MAX_DEPTH + 1) + "tea" + ")" * (MAX_DEPTH + 1), "32 deep"),
        ("te* " * (MAX_PREFIXES + 1), "more than 64 words"),
        ("x" * (MAX_QUERY_LENGTH + 1), "limit is 32,000"),
    ],
    ids=["depth", "prefixes", "length"],
)
def test_queries_past_the_limits_are_refused(holding, query, message):
    with pytest.raises(InputError, match=message):
        holding("tea").query(query)


def test_the_length_limit_holds_for_plain_words_too(holding):
    index, long = holding("tea"), "tea " * MAX_QUERY_LENGTH
    with pytest.raises(InputError, match="limit"):
        index.query_many([long], plain=True)
    with pytest.raises(InputError, match="limit"):
        index.evaluate_ranking({"1": long}, {"1": {"0": 1}})
    assert index.similar(text=long)


@pytest.mark.parametrize("arguments", [{"text": None}, {"n": -1}, {"n": 1.5}, {"offset": -1}, {"rank": "best"}])
def test_wrong_arguments_are_named(holding, arguments):
    with pytest.raises(InputError):
        holding("tea").query(**{"text": "tea"} | arguments)
