import pytest

from docindex import Document, NotFoundError


def test_missing_ok_ignores_only_what_is_gone(index):
    index.add(Document(id_, "tea", source=source) for source, id_ in ["a1", "b1", "a2", "a3"])
    assert index.remove(["2", "9"], missing_ok=True).removed == 1
    for gone in [{"ids": "2"}, {"ids": ("b", "3")}, {"ids": ("c", "3")}, {"ids": "3", "source": "c"}, {"source": "c"}]:
        assert index.remove(**gone, missing_ok=True).removed == 0
    with pytest.raises(NotFoundError, match="2 documents are named"):
        index.remove(["1", "3"], missing_ok=True)
    assert index.remove(("b", "1"), missing_ok=True).removed == 1
    assert [one.id for one in index.list()] == ["1", "3"]


def test_the_command_takes_missing_ok(docindex, index):
    index.add(Document("1", "tea"))
    assert (docindex("remove", "1", "2").status, len(index)) == (2, 1)
    assert (docindex("remove", "1", "2", "--missing-ok").status, len(index)) == (0, 0)
