"""The methods of the Python API that front ends are built on."""

from docindex import Document
from docindex.results import Field, ValueCount
from docindex.search.facets import MAX_COUNTED_VALUES


def test_fields_are_those_of_live_documents_across_commits(index):
    assert index.fields() == []
    index.add(Document(f"{n}", "", fields={"Week": 1, "url": n}) for n in range(MAX_COUNTED_VALUES + 1))
    index.add([Document("a", "", fields={"week": 2, "tags": ["x", "y"]}), Document("b", "", fields={"tags": "x"})])
    many = Field("url", None, MAX_COUNTED_VALUES + 1)
    assert index.fields() == [Field("tags", 2, 3), many, Field("week", 2, MAX_COUNTED_VALUES + 2)]
    index.remove(["a"])
    assert index.fields() == [Field("tags", 1, 1), many, Field("week", 1, MAX_COUNTED_VALUES + 1)]
    index.add([Document("b", "no fields now")])
    assert index.stats().fields == ["url", "week"]


def test_documents_are_counted_without_a_query(index):
    index.add(Document(f"{n}", "", fields={"n": n, "even": n % 2 == 0}) for n in range(5))
    counts = index.count(where="n>1", facets="even")
    assert (counts.total, counts.facets) == (3, {"even": [ValueCount(True, 2), ValueCount(False, 1)]})


def test_highlights_keep_the_text_and_mark_what_matches(index):
    index.add([Document("a", "İß 🙂 grüne Tür"), Document("b", "battery life")])
    assert index.highlight("tür batteries life -grüne", ["İß 🙂 grüne Tür", "Battery life, life", "", "none"]) == [
        [("İß 🙂 grüne ", False), ("Tür", True)],
        [("Battery life", True), (", ", False), ("life", True)],
        [],
        [("none", False)],
    ]


def test_fields_have_the_kind_and_the_values_of_the_passing_documents(index):
    index.add(Document(f"{n}", "", fields={"who": f"p{n}"}, source="many") for n in range(MAX_COUNTED_VALUES + 1))
    days = "2026-01-01", "2026-01-02T10:00:00", "unknown"
    index.add(Document(day, "", fields={"who": "Ann", "day": day, "n": 1.5}, source="few") for day in days)
    described = [(field.name, field.values, field.kind) for field in index.fields(source="few")]
    assert described == [("day", 3, "date"), ("n", 1, "number"), ("who", 1, "text")]
    assert [index.in_other_case("who=ann", source=source) for source in ("few", "many")] == [["Ann"], []]
    assert index.in_other_case("who=Ann") == index.in_other_case("who!=ann") == []
