import random

import pytest

from docindex import Document, Index, InputError
from tests.reference import RANKS, Reference, assert_best
from tests.search import trees

RULES = """# Places
NYC, New York City, big apple
telly => tv, television

couch, sofa
sofa, settee
1\\,000, grand
"""
TEXTS = [
    "nyc",
    "in New York City",
    "a new apple in York",
    "tv",
    "televisions",
    "telly",
    "sofa",
    "couch",
    "settee",
    "grand",
]


def found(index, query, **options):
    return "".join(sorted(hit.id for hit in index.query(query, **options)))


def test_entries_stand_for_each_other(index):
    index.add(Document(str(n), text) for n, text in enumerate(TEXTS))
    assert found(index, "nyc") == "0"
    index.set_synonyms(RULES)
    expected = {
        "nyc": "01",
        "+NYC": "01",
        "big apples": "012",
        "new york": "12",
        '"nyc"': "0",
        "york -nyc": "2",
        "nyc -york": "0",
        "tv AND big apple": "",
        "telly": "34",
        "tv": "3",
        "couches": "67",
        "sofa": "678",
        "1,000": "9",
    }
    assert {query: found(index, query) for query in expected} == expected
    assert found(index, "new york city", match_all=True) == "01"
    assert index.query("couch", details=True, where=[])[0].snippet == "**sofa**"
    index.set_synonyms([])
    assert (found(index, "nyc"), index.synonyms()) == ("0", [])


def test_random_synonyms_match_the_reference(index):
    rng = random.Random(0)
    documents = [Document(str(n), " ".join(trees.random_words(rng, 12))) for n in range(80)]
    index.add(documents)
    reference = Reference(documents)
    for _ in range(30):
        typed, other, *rest = rng.sample(trees.WORDS[:8], 5)
        entries, rank, sign = [typed, rest[0], " ".join(rest[1:])], rng.choice(RANKS), rng.choice(["", "+"])
        index.set_synonyms([", ".join(entries)])
        enough = entries if sign else [*entries, other]
        scores = reference.scores(" ".join([other, *entries]), rank)
        kept = {
            key: s for key, s in scores.items() if any(f" {e} " in f" {reference.documents[key].text} " for e in enough)
        }
        assert_best(index.query(f"{other} {sign}{typed}", 100, rank=rank), kept, 100)


def test_an_entry_is_not_misspelt(holding):
    index = holding("cough", "sofa")
    index.set_synonyms("couch, sofa")
    hits = index.query("couch", fuzzy=True, suggest=True)
    assert ([hit.id for hit in hits], hits.suggestion) == (["1"], None)


def test_synonyms_reach_other_readers_and_outlast_reindex_and_copy(index, location, new_location):
    index.add(Document("0", "sofa"))
    with Index(location) as other:
        assert found(other, "couch") == ""
        index.set_synonyms(RULES)
        assert found(other, "couch") == "0"
    index.reindex(analyzer="plain")
    index.copy(destination := new_location())
    with Index(destination) as copy:
        assert (found(copy, "couch"), copy.synonyms()) == ("0", [line for line in RULES.splitlines() if line])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a => b => c", "more than one =>"),
        ("a =>", "each side"),
        ("couch; sofa", "one entry"),
        ("a, !!", '"!!"'),
        (",", "no entry"),
        ("a, \0", "not text"),
        ("a," * 201, "more than 200 entries"),
    ],
)
def test_a_bad_rule_is_named_and_changes_nothing(holding, line, cause):
    index = holding("tea")
    index.set_synonyms("tea, chai")
    with pytest.raises(InputError, match=f"Line 3 .*{cause}"):
        index.set_synonyms(["tv, telly\n", "", line])
    assert index.synonyms() == ["tea, chai"]


def test_the_command_shows_and_replaces(docindex, tmp_path):
    assert docindex("synonyms") == (0, "", "No synonyms.\n")
    (tmp_path / "s.txt").write_text("# Drinks\ntea, chai\n")
    assert "1 rule" in docindex("synonyms", "s.txt").out
    assert docindex("synonyms", "missing.txt").status == 2
    assert docindex("synonyms").out == "# Drinks\ntea, chai\n"
    assert docindex("synonyms", "--json").json == {"lines": ["# Drinks", "tea, chai"]}


def test_entries_are_found_in_the_forms_of_each_language(holding):
    index = holding("Die Kirche und das Rathaus", "the places of worship", "the place", language="english,german")
    index.set_synonyms("Kirche, place of worship")
    assert found(index, "Kirchen") == "01"
