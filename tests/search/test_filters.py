import pytest

from docindex import Document, InputError, NotFoundError
from docindex.errors import with_notes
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


@pytest.mark.parametrize("spelt", ["2/10/2026 9:05", "10.02.2026", "2026/02/10", "10 Feb 2026", "February 10, 2026"])
def test_dates_in_another_spelling_are_not_passed_over(index, spelt):
    index.add(Document(day, "tea", fields={"day": day}) for day in (spelt, "2026-02-11"))
    for where in ("day>2026-02-01", "day=2026-02", "day!=2026-02", "day>=2026", "day>2/1/2026"):
        with pytest.raises(InputError, match=f'"{spelt}" in day is not an ISO date.*--date "day"'):
            index.list(where=where)
    assert [one.id for one in index.list(where=f"day={spelt}")] == [spelt]


def test_serial_numbers_are_no_dates_and_versions_are_text(index):
    index.add(Document("a", "tea", fields={"day": 46063, "version": "1.2.10"}))
    with pytest.raises(InputError, match="--date"):
        index.list(where="day>2026-02-01")
    assert len(index.list(where=["day>2026", "version>1.1.10"])) == 1


def test_arguments_in_the_manner_of_other_libraries_are_named(filled):
    for call, error, message in [
        (lambda: filled.query("tea", where={"votes": 9}), InputError, "not a dict"),
        (lambda: filled.query("tea", cluster=[0, 1]), InputError, "one cluster"),
        (lambda: filled.cluster_fit(n_clusters=2), TypeError, "no option 'n_clusters'"),
        (lambda: filled.cluster_of("ab"), InputError, "list of ids"),
        (lambda: filled.remove("s/"), NotFoundError, '--source "s"'),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_a_value_is_the_same_however_its_accents_are_written(index):
    spellings = "cafe\u0301", "caf\u00e9"
    index.add(Document(str(number), "tea", fields={"place": place}) for number, place in enumerate(spellings))
    for place in spellings:
        assert [hit.id for hit in index.query("tea", where=f"place={place}")] == ["0", "1"]
    assert [(one.value, one.count) for one in index.query("tea", facets="place").facets["place"]] == [("caf\u00e9", 2)]


def test_any_of_keeps_what_passes_one_comparison(filled):
    def kept(any_of, **others):
        return "".join(hit.id for hit in filled.query("tea", any_of=any_of, **others))

    assert kept(["tags=x", "code=a=b"]) == "ac"
    assert kept(["tags=x", "code=a=b"], where="day=2026") == kept("tags=x") == "a"
    assert kept(["tags=x OR tags=y", "tags=x,y"]) == kept([]) == ""
    assert kept(None) == "abc"


def test_a_clustering_remembers_any_of(index):
    texts = ["owl nest big", "owl nest", "car tyre big", "car tyre", "owl"]
    index.add(Document(str(n), text, fields={"n": n}) for n, text in enumerate(texts))
    index.cluster_fit(k=2, any_of=["n<4", "n=7"])
    index.add(Document(str(n), "owl nest", fields={"n": n}) for n in (6, 7))
    assert [cluster is not None for cluster in index.cluster_of(["4", "6", "7"])] == [False, False, True]
    assert {one.id for one in index.cluster_members(any_of=["n=0", "n=7"])} == {"0", "7"}


@pytest.mark.parametrize("own", [{"where": ["owner=ann"]}, {"any_of": ["owner=ann"]}, {"source": ["ann"]}])
def test_errors_show_nothing_of_documents_outside_the_filters(index, own):
    index.add(Document("1", "tea", fields={"owner": "ann", "day": "2026-01-01"}, source="ann"))
    index.add(Document("secret1", "tea", fields={"owner": "bob", "day": "3 May 1999", "secret": 1}, source="secrets"))

    def also(name, value):
        return own | {name: [*own.get(name, []), value]}

    for call in [
        lambda: index.query("tea", **also("where", "x=1")),
        lambda: index.query("tea", **also("any_of", "x=1")),
        lambda: index.query("tea", **also("any_of", "day>soon!"), sort="x"),
        lambda: index.query("tea", **also("any_of", "day<1990-01"), sort="x"),
        lambda: index.query("tea", **also("source", "x")),
        lambda: index.query("tea", facets="x:month", **own),
        lambda: index.list(sort="x", **own),
        lambda: index.similar("secre", **own),
    ]:
        with pytest.raises((InputError, NotFoundError)) as raised:
            call()
        assert "secret" not in with_notes(raised.value) and "1999" not in with_notes(raised.value)
    assert index.query("tea", sort="day", facets="day:year", **own).facets == {"day:year": [ValueCount("2026", 1)]}
