"""Pasted commands, exclusions, prefixes and `title:`."""

from docindex import Document, Outline


def found(index, query, **options):
    return "".join(sorted(hit.id for hit in index.query(query, **options)))


def test_an_option_of_a_command_excludes_nothing(index):
    index.add(
        Document(str(n), text) for n, text in enumerate(["run git checkout -b topic", "pg_dump -Fc git", "git c++"])
    )
    for query in "git checkout -b", "git -Fc", "git -b, -Fc.", "git -b=topic":
        assert found(index, query) == "012"
    for query in "git NOT b", 'git -"b"', "git -run":
        assert found(index, query) == "12"
    assert found(index, "git -c++") == "01"


def test_the_matches_that_exclusions_remove_are_counted(docindex, index):
    texts = ["tea", "tea milk", "tea milk sugar", "milk"]
    index.add(Document(str(n), text, fields={"n": n}) for n, text in enumerate(texts))
    expected = {"tea -milk": 2, "tea NOT sugar": 1, "tea -lemon": 0, "+tea": 0, "+(tea -sugar)": 1, "-milk": 0}
    assert {query: index.query(query, suggest=True).excluded for query in expected} == expected
    assert index.query("tea -milk", suggest=True, where="n<2").excluded == 1
    assert docindex("query", "tea", "-milk").err == "Left out by - or NOT: 2 matching documents.\n"


def test_a_prefix_finds_only_words_that_start_with_it_and_their_forms(index):
    index.add(Document(str(n), text) for n, text in enumerate(["kind", "kindelberg", "runs", "Running", "news"]))
    assert [found(index, query) for query in ("kindel*", "kindne*", "runni*", "newsi*")] == ["1", "", "23", ""]
    index.add(Document("5", "kindness"))
    index.remove(["3"])
    assert [found(index, query) for query in ("kindel*", "kindne*", "runni*")] == ["1", "05", ""]


def test_title_requires_the_words_in_the_title(index):
    index.add(
        [
            Document("0", "tea", "Boiler warranty"),
            Document("1", "boiler warranty", "Tea"),
            Document("2", "warranty", "The boiler", outline=Outline(file_name="warranty.md")),
            Document("3", "title boiler"),
        ]
    )
    expected = {
        "title:warranty": "0",
        "title:boilers tea": "02",
        'title:"boiler warranty"': "0",
        "title:boil*": "02",
        "title:(tea OR warranty)": "01",
        "title:tea OR title:warranty": "01",
        "warranty -title:boiler": "1",
        "title: tea": "013",
        "subtitle:tea": "01",
    }
    for rank in "cosine", "tfidf":
        assert {query: found(index, query, rank=rank) for query in expected} == expected
    assert found(index, "title:waranty", fuzzy=True) == "0"
    assert index.query("title:waranty", suggest=True).suggestion == "title:warranty"
