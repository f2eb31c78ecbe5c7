import pytest

from docindex import Document, InputError


def ids(found):
    return "".join(one.id for one in found)


def holding_values(index, values):
    index.add(Document(id_, "tea", fields={"v": value}) for id_, value in zip("abcdefgh", values, strict=False))
    return index


@pytest.mark.parametrize(
    ("values", "ascending", "descending"),
    [
        ([10, None, 9.5, "11", -1], "ecadb", "daceb"),
        (["pear", "", "Plum", "apple"], "dacb", "cadb"),
        (["2026-01-01T09:00+05:00", "2026-01-01T06:00Z", "unknown", 2025, "2026-02"], "dabec", "ebadc"),
        ([[1, 9], 5, True, False], "dacb", "abcd"),
        ([2**70 + 1, 2**70], "ba", "ab"),
    ],
)
def test_values_are_ordered_by_their_kind(index, values, ascending, descending):
    holding_values(index, values)
    for sort, expected in ("v", ascending), ("V:asc", ascending), ("v:desc", descending):
        assert ids(index.list(sort=sort)) == ids(index.query("tea", sort=sort)) == expected
        assert (
            ids(index.list(2, offset=1, sort=sort)) == ids(index.query("tea", 2, offset=1, sort=sort)) == expected[1:3]
        )


def test_passages_follow_their_documents(index):
    long = "\n\n".join("tea " * (1 + n % 3) + "leaf water cup. " * 40 for n in range(8))
    index.add([Document("a", "tea", fields={"v": 2}), Document("b", long, fields={"v": 1})])
    *own, last = index.query("tea", 50, passages=True, sort="v")
    assert (set(ids(own)), last.id) == ({"b"}, "a")
    assert own == [hit for hit in index.query("tea", 50, passages=True) if hit.id == "b"]
    assert index.query("tea", 2, passages=True, sort="v") == own[:2]


def test_a_bad_sort_is_an_error_that_names_the_cause(index):
    assert index.query("tea", sort="v:desc") == index.list(sort="v") == []
    holding_values(index, ["2026-01-01", "10 Feb 2026"])
    for sort, message in [("w:desc", 'field "w".*are: v'), ("v:up", 'direction "up"'), ("v", "--date"), (["v"], "one")]:
        with pytest.raises(InputError, match=message):
            index.query("zzz", sort=sort)
        with pytest.raises(InputError, match=message):
            index.list(sort=sort)


def test_sorting_and_filtering_read_no_row(index, monkeypatch):
    holding_values(index, [2, 1, 3])
    monkeypatch.delattr("docindex.store.documents.by_number")
    assert ids(index.query("tea", sort="v:desc", any_of=["v=1", "v=2"])) == "ab"


def test_the_command_line_sorts_and_filters(docindex, index):
    holding_values(index, [2, 1, 3])
    assert docindex("query", "tea", "--sort", "v", "--any", "v=1", "--any", "v=2", "--ids").out == "b\na\n"
    assert docindex("list", "--sort", "v:desc", "--ids").out == "c\na\nb\n"
