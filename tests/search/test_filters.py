import pytest

from docindex import Document, InputError, NotFoundError
from docindex.results import ValueCount

FIELDS = {
    "a": {"Votes": 9, "day": "2026-01-31", "tags": ["x", "y"], "ok": True, "code": "007", "by": {"name": "Ann"}},
    "b": {"votes": 10.5, "day": "2026-02-01T08:00:00+02:00", "tags": ["y"], "ok": False, "code": 7, "big": 2**70},
    "c": {"day": "2025-12-31", "code": "a=b", "big": 2**70 + 1, "note": "n" * 500},
}
KEPT = {
    "votes=9": "a",
    "VOTES = 9.0": "a",
    "votes>9": "b",
    "votes<=10.5": "ab",
    "votes!=9": "bc",
    "day=2026": "ab",
    "day=2026-02": "b",
    "day<=2026-01": "ac",
    "day>2026-01-31": "b",
    "day=2026-02-01T06:00Z": "b",
    "tags=y": "ab",
    "tags!=x": "bc",
    "ok=true": "a",
    "ok=False": "b",
    "code=7": "b",
    "code=a=b": "c",
    "by.name='Ann'": "a",
    "by.name=ann": "",
    f"big={2**70 + 1}": "c",
    f"note={'n' * 500}": "c",
    f"note={'n' * 499}": "",
    "code=' OR 1=1 --": "",
}


@pytest.fixture
def filled(index):
    index.add(Document(id_, "tea", fields=own, source="t" if id_ == "c" else "s") for id_, own in FIELDS.items())
    return index


def test_where_compares_by_type(filled):
    assert {where: "".join(hit.id for hit in filled.query("tea", where=where)) for where in KEPT} == KEPT
    assert [hit.id for hit in filled.query("tea", where=["tags=y", "votes>9"])] == ["b"]


def test_a_filter_that_cannot_be_meant_is_an_error_that_says_why(filled):
    for where, message in [
        ("vote=1", "The fields are: big, by.name, code, day, note, ok, tags, votes"),
        ("votes", "not a comparison"),
        ("votes=>1", "Write >="),
        ("votes>", "nothing to compare"),
        ("votes>1,000", "Write a number"),
        ("day>31/01/2026", "a date like"),
        ("source=s", "use --source"),
    ]:
        with pytest.raises(InputError, match=message):
            filled.query("tea", where=where)
    with pytest.raises(NotFoundError, match="The sources are: s, t"):
        filled.query("tea", source="u")


def test_facets_count_all_matches_and_not_only_those_shown(filled):
    hits = filled.query("tea", 1, facets=["tags", "source"])
    assert (len(hits), hits.total) == (1, 3)
    assert hits.facets == {
        "tags": [ValueCount("y", 2), ValueCount("x", 1)],
        "source": [ValueCount("s", 2), ValueCount("t", 1)],
    }
    assert filled.query("zzz", facets="tags").facets == {"tags": []}
    assert filled.query_many(["tea"], facets="tags", where="votes>9")[0].facets == {"tags": [ValueCount("y", 1)]}


def test_filters_and_facets_follow_changes(filled):
    assert filled.query("tea", where="tags=x", facets="tags").total == 1
    filled.add(Document("a", "tea", fields={"tags": ["z"]}, source="s"))
    assert filled.query("tea", where="tags=x") == []
    assert filled.query("tea", facets="tags").facets["tags"] == [ValueCount("y", 1), ValueCount("z", 1)]


def test_cluster_filters_and_facets(index):
    index.add(Document(str(n), text) for n, text in enumerate(["owl nest big", "owl nest", "car tyre big", "car tyre"]))
    index.cluster_fit(k=2)
    cluster = next(member.cluster for member in index.cluster_members() if member.id == "2")
    assert [hit.id for hit in index.query("big", cluster=cluster)] == ["2"]
    assert index.query("car", facets="cluster").facets == {"cluster": [ValueCount(cluster, 2)]}
    with pytest.raises(NotFoundError, match="0 to 1"):
        index.query("big", cluster=2)
