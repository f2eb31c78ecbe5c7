import pytest

from docindex import Document, Index

TEXTS = {"government": 20, "governess": 1, "finance": 12, "finan": 1, "kindle": 2, "kind": 5, "oil": 5, "oilfield": 12}
TEXTS |= {"marcketeer": 1, "market": 12, "pro": 3, "profit": 150, "orange": 1}


@pytest.fixture(scope="module")
def words():
    with Index(":memory:") as index:
        index.add(Document(f"{word}{n}", word, fields={"n": n}) for word, count in TEXTS.items() for n in range(count))
        yield index


@pytest.mark.parametrize("text", ["gover", "finan", "kindle Finan", "+gove", "(oil OR oilf", "pro", "marc", "or"])
def test_a_last_word_that_is_far_rarer_than_longer_ones_is_completed(words, text):
    assert words.complete(text) == f"{text}*"


@pytest.mark.parametrize(
    "text",
    ["oil", "kindel", "goverment", "marcket", "gover ", "gover\n", '"the gover', "oil -gover", "oil OR", "g", ""],
)
def test_other_text_is_left_as_it_is(words, text):
    assert words.complete(text) == text


def test_only_the_passing_documents_count(words):
    assert [words.complete("oil", where=f"n>={n}") for n in (0, 5, 12)] == ["oil", "oil*", "oil"]
