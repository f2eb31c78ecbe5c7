import json
import random

import pytest

from docindex import Document, Index
from tests.reference import RANKS, Reference, assert_best

WORDS = ["battery", "government", "receive", "keyboard", "mountain", "umbrella", "festival", "hospital"]


def ids(hits):
    return [hit.id for hit in hits]


def slipped(rng, word):
    at = rng.randrange(1, 4)
    head, (first, second), rest = word[:at], word[at : at + 2], word[at + 2 :]
    return (
        head
        + rng.choice([second, f"q{second}", f"q{first}{second}", "q" if first == second else second + first])
        + rest
    )


def test_a_query_with_slips_scores_as_the_reference_does_without_them(index):
    rng = random.Random(0)
    documents = [Document(str(n), " ".join(rng.choices(WORDS, k=rng.randint(1, 9)))) for n in range(60)]
    index.add(documents)
    reference = Reference(documents)
    for _ in range(60):
        meant, rank, match_all = rng.sample(WORDS, 3), rng.choice(RANKS), rng.random() < 0.3
        typed = [slipped(rng, word) if rng.random() < 0.6 else word for word in meant]
        hits = index.query(" ".join(typed), fuzzy=True, rank=rank, match_all=match_all)
        scores = reference.scores(" ".join(meant), rank)
        kept = {
            key: s for key, s in scores.items() if not match_all or {*meant} <= {*reference.documents[key].text.split()}
        }
        assert_best(hits, kept)
        assert hits.corrections == {word: right for word, right in zip(typed, meant, strict=True) if word != right}


@pytest.mark.parametrize("rank", RANKS)
def test_a_typo_that_a_document_has_is_corrected_and_ranks_first(index, rank):
    index.add(Document(str(n), "government") for n in range(12))
    index.add(Document("typo", "goverment " + " ".join(f"w{n}" for n in range(200))))
    hits = index.query("goverment", 20, fuzzy=True, suggest=True, rank=rank)
    assert (hits[0].id, len(hits), hits.suggestion) == ("typo", 13, "government")
    assert ids(index.query("goverment", rank=rank)) == ["typo"]


@pytest.mark.parametrize(("written", "place"), [("governess", -1), ("goverments", 0)])
def test_a_word_that_only_shares_the_stem_of_a_slip_ranks_last(holding, written, place):
    hits = holding(written, *["government and more"] * 12).query("goverment", 20, fuzzy=True)
    assert (hits[place].id, len(hits)) == ("0", 13)


def test_any_form_of_a_word_is_corrected_in_any_alphabet(holding):
    assert ids(holding("governing", "governments").query("govrenments", fuzzy=True)) == ["0", "1"]
    assert holding("same").query("safely", fuzzy=True) == []
    assert holding("walking walking", "Walked").query("wlaked", suggest=True).suggestion == "walked"
    assert ids(holding("библиотека", "чай", language="russian").query("библеотеками", fuzzy=True)) == ["0"]


def test_what_is_asked_for_exactly_is_not_corrected(holding):
    index = holding("battery life", "life")
    for query in '"batery"', "+batery", "batter9", "batery*", '"batery life" batery':
        hits = index.query(query, fuzzy=True)
        assert (hits, hits.corrections) == ([], {})
    for query in "life -batery", "life NOT batery":
        assert len(index.query(query, fuzzy=True)) == 2
    assert ids(index.query("life AND batery", fuzzy=True)) == ["0"]


def test_corrections_come_from_the_documents_that_pass(index):
    index.add([Document("a", "battery", fields={"owner": "ann"}), Document("b", "buttery zeppelin")])
    hits = index.query("buttery zeppelim", fuzzy=True, where="owner=ann")
    assert (ids(hits), hits.corrections) == (["a"], {"buttery": "battery"})


def test_the_command_says_what_it_searched(docindex, index):
    index.add(Document("a", "battery"))
    assert docindex("query", "batery", "--fuzzy", "--ids") == (0, "a\n", "Also searched for: battery\n")


def test_typos_of_the_news_are_corrected(data):
    with Index(":memory:") as index, (data / "topics" / "bbc-news.jsonl").open() as lines:
        index.add(Document(one["id"], one["text"]) for one in map(json.loads, lines))
        for typo, right in ("goverment", "government"), ("recieve", "receive"):
            exact, hits = ids(index.query(typo)), index.query(typo, 3_000, fuzzy=True, suggest=True)
            written = [id_ for id_ in exact if typo in index.show(id_).text]  # "governess" has the first one's stem.
            assert ids(hits)[: len(written)] == written
            assert "governess" not in index.show(hits[0].id).text
            assert set(ids(hits)) == set(ids(index.query(f"{typo} {right}", 3_000)))
            assert hits.suggestion == right


def test_words_are_corrected_in_each_language(holding):
    index = holding("Die Kirche und das Rathaus", "the churches of the town", language="english,german")
    assert index.query("Kirchen church", fuzzy=True, suggest=True).suggestion is None
    assert [ids(index.query(query, fuzzy=True)) for query in ("Kirhce", "chruches")] == [["0"], ["1"]]


@pytest.mark.parametrize(
    ("common", "expected"), [(9, [None, None]), (10, ["system", None]), (50, ["system", "system"])]
)
def test_a_rare_word_yields_only_to_a_far_commoner_one(holding, common, expected):
    index = holding("sytsem ystem", *["system"] * common)
    assert [index.query(word, suggest=True).suggestion for word in ("sytsem", "ystem")] == expected
