"""Words and queries that search tools often get wrong, on both databases."""

import random
import string
import unicodedata

import pytest

from docindex import Document

LONG_WORD = "".join(random.Random(0).choices(string.ascii_lowercase, k=10_000))
SEA = "바다"

# The documents, the queries, and the places of the documents that each must find, best first.
WORDS = [
    (["C++ tips", "C# tips", "plan C"], ["c++"], [0]),
    (["C++ tips", "C# tips", "plan C"], ["c#"], [1]),
    (["C++ tips", "C# tips", "plan C"], ["c"], [2]),
    (["write to desk@example.org"], ["example.org", '"example.org"'], [0]),
    (["gate B-9", "gate B-7"], ["B-7"], [1, 0]),
    (["baker’s oven"], ["baker's", "baker’s", "baker"], [0]),
    (["fw 3.1.4", "fw 4.1.3"], ["3.1.4", "3.1.4."], [0]),
    ([SEA, unicodedata.normalize("NFD", SEA)], [SEA, unicodedata.normalize("NFD", SEA)], [0, 1]),
    (["배터리가 오래 갑니다"], ["배터리", "+배터리"], [0]),
    (["cre\u0300me"], ["crème", "creme", "CRÈME"], [0]),
    (["Fußweg"], ["FUSSWEG"], [0]),
    (["ＵＳＢ ｶﾒﾗ"], ["usb", "カメラ", '"カメラ"'], [0]),
    (["黒猫が寝る"], ["猫", "黒猫", "+猫", "+る", '"猫が寝る"'], [0]),
    (["ภาษาไทยง่าย", "ไม่ยาก"], ["+ไทย"], [0]),
    (["\ufb01lter"], ["filter"], [0]),
    (["max_retry_count"], ["max_retry_count", "retry", "+max_retry_count"], [0]),
    ([f"{LONG_WORD} plum", LONG_WORD[:-1]], ["plum", LONG_WORD], [0]),
    (["the system", "a fire", "my computer", "the rest"], ["the system fire computer"], [0, 1, 2]),
]
QUERIES = [
    (["kettle"], ["kettle", "kettle.", "(kettle", "kettle)", "kettle AND", "OR kettle", '"kettle', "kettle -"], [0]),
    (["spare fuse"], ["note: fuse"], [0]),
    (["r2.5 valve"], ["r2.5 - valve"], [0]),
    (["this or that", "tea"], ["this or that", '"this or that"'], [0]),
    (["kettle"], ["+zzz kettle", '"kettle zzz"', "zzz AND kettle", "-kettle", "NOT zzz", "", "?!"], []),
    (["canned beans", "we can go"], ["canned", "+canned"], [0]),
    (["배터리 교체", "버스 터미널"], ["+배터리", '"배터리"', "교체 터미널 -터미널"], [0]),
    (["大阪 draft", "大阪 final"], ["大阪 NOT draft", "大阪 -draft"], [1]),
    (["東京都", "京都"], ["京都 -東京"], [1]),
    (["bank of america", "bank in america", "bank america"], ['"bank of america"', "“bank of america”"], [0]),
    (["running late", "rung", "ruin"], ["runn*", "running*", "RUNNI*"], [0]),
    (["tea not coffee", "milk"], ["tea not coffee"], [0]),
    (['a 5" screen', "screen"], ['5" screen'], [0, 1]),
]


@pytest.mark.parametrize("cases", [WORDS, QUERIES], ids=["words", "queries"])
def test_each_query_finds_the_right_documents(index, cases):
    for texts, queries, expected in cases:
        index.add(Document(str(place), text) for place, text in enumerate(texts))
        for query in queries:
            hits = index.query(query, details=True)
            assert [int(hit.id) for hit in hits] == expected, (texts, query)
            assert query == LONG_WORD or all(hit.marks for hit in hits), (texts, query)
        index.remove(source="default")


def test_stray_punctuation_and_operators_leave_the_score_alone(index):
    index.add([Document("a", "kettle"), Document("b", "blue kettle lid")])
    for query in "kettle.", "(kettle", "kettle AND":
        assert index.query(query) == index.query("kettle")


def test_numbers_from_a_csv_compare_as_numbers(index, tmp_path):
    (tmp_path / "posts.csv").write_text("id,text,Votes\na,tip,9\nb,tip,10\n")
    index.add_paths([tmp_path / "posts.csv"])
    assert [hit.id for hit in index.query("tip", where="votes>9")] == ["b"]


def test_a_filter_applies_before_the_best_are_chosen(index):
    index.add(Document(str(n), "oak " + "leaf " * n, fields={"n": n}) for n in range(3))
    assert [[hit.id for hit in index.query("oak", n, where="n=2")] for n in (1, 3)] == [["2"], ["2"]]


def test_exactly_the_written_word_is_marked(index):
    index.add([Document("a", "İß 🙂 grüne Tür")])
    assert index.query("tür", details=True)[0].snippet == "İß 🙂 grüne **Tür**"


def test_a_phrase_does_not_run_from_the_title_into_the_text(index):
    index.add([Document("a", "life is long", title="battery"), Document("b", "ok", title="battery life")])
    assert [hit.id for hit in index.query('"battery life"')] == ["b"]
