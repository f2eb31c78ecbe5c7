"""`within`: a bounded call answers as it would if the index had only the documents within its bounds."""

import pytest

from docindex import BoundsError, DocindexError, Document, Index, InputError
from docindex.errors import with_notes

OWN = [
    Document("1", "green tea leaves", fields={"owner": "ann", "day": "2026-01-01", "n": 1}, source="ann"),
    Document("shared/2", "black tea", fields={"owner": "ann", "day": "2026-02-01", "n": 2}, source="ann"),
    Document("3", "tea and cake", fields={"owner": "ann"}, source="shared"),
]
OTHERS = [
    Document("1", "tea secretive", fields={"owner": "bob", "day": "3 May 1999", "secret": 1, "n": "x"}, source="bob"),
    Document("2", "green tea", fields={"owner": "bob", "dc:secret": "a", "source": "b", "month": 5}, source="shared"),
    Document("secret", "nightingale", fields={"owner": "bob"}, source="shared"),
]
SLIPS = ["secret", "dc:secret", "month", "secret:month", "nothing"]
CALLS = [
    *(("show", [name], {}) for name in ["1", "2", "secret", "secre", "bob", "bob/1", "shared/2", ("shared", "2")]),
    *(("similar", [name], {}) for name in ["1", "secret", ("bob", "1")]),
    *(("query", ["tea"], {"document": name}) for name in ["1", "secret", "shared/2"]),
    *(("origins", [[name]], {}) for name in ["1", "secret"]),
    *(("query", ["tea"], {"sort": name}) for name in [*SLIPS, "day:desc"]),
    *(("count", [], {"facets": name}) for name in [*SLIPS, "source", "day:month", "owner"]),
    *(
        ("list", [], {option: comparison})
        for option in ("where", "any_of")
        for comparison in ["secret=1", "secret!=1", "owner=bob", "owner!=ann", "day>2026-01", "n>x"]
    ),
    *(("list", [], {"source": name}) for name in ["bob", ["ann", "bob"], "shared", "nobody"]),
    *(("query", [text], {"fuzzy": True, "suggest": True, "count": True}) for text in ["nightingal", "tea -green"]),
    *((method, [], filters) for method in ("sources", "fields") for filters in [{}, {"source": "shared"}]),
]


def outcome(index, method, arguments, options):
    """Scores are left out, since they use the whole index's statistics."""
    try:
        answer = getattr(index, method)(*arguments, **options)
    except DocindexError as error:
        return type(error), with_notes(error)
    return ({(hit.source, hit.id) for hit in answer}, vars(answer)) if method in ("query", "similar") else answer


@pytest.mark.parametrize("within", [{"where": "owner=ann"}, {"any_of": ["owner=ann", "owner=cy"]}])
def test_what_lies_outside_the_bounds_does_not_exist(index, within):
    index.add(OWN + OTHERS)
    with Index(":memory:") as alone:
        alone.add(OWN)
        for method, arguments, options in CALLS:
            expected = outcome(alone, method, arguments, options)
            assert outcome(index, method, arguments, options | {"within": within}) == expected, (method, options)


def test_bounds_that_keep_nothing_show_nothing(index):
    index.add(OTHERS)
    assert index.sources(within={"any_of": []}) == index.query("tea", within={"any_of": []}) == []
    with pytest.raises(DocindexError, match=r"The sources are: none\.$"):
        index.query("tea", source="bob", within={"any_of": []})


@pytest.mark.parametrize("guard", [{"source": "cy"}, {"where": "team!=x"}, {"any_of": ["team=x"]}])
def test_a_guard_that_names_what_the_index_lacks_lists_no_names(index, guard):
    index.add(OTHERS)
    for others in {}, {"where": "owner=bob"}:
        with pytest.raises(DocindexError) as raised:
            index.query("tea", **others | guard)
        assert str(raised.value) in ('There is no source "cy".', 'No document has a field "team".')
    with pytest.raises(BoundsError) as raised:
        index.query("tea", within=guard)
    assert with_notes(raised.value) == "The filters that bound this call do not fit the index."


def test_the_terminal_lists_the_names(docindex, index):
    index.add(OWN)
    assert docindex("list", "--source", "an").err == 'Error: There is no source "an". The sources are: ann, shared.\n'


def test_bounds_are_refused_where_they_would_be_lost(index):
    index.add(OWN)
    with pytest.raises(InputError, match="has no bounds"):
        index.cluster_fit(k=2, within={"source": "ann"})
    with pytest.raises(InputError, match="takes a dict"):
        index.query("tea", within="owner=ann")
