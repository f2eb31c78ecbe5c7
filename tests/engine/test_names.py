import pytest

from docindex import Document, NotFoundError


def refusal(index, name):
    with pytest.raises(NotFoundError) as caught:
        index.show(name)
    return str(caught.value)


def test_a_missing_name_is_answered_with_the_nearest_of_many(index):
    assert "`docindex list`" in refusal(index, "a")
    index.add(Document(f"notes/{n}.txt", "owl") for n in range(5_000))
    index.add(Document(id_, "owl") for id_ in ["2026/résumé.md", "gone/résumé.md", "plans/budget.md", "x"])
    index.remove(["gone/résumé.md", "notes/17.txt"])
    assert refusal(index, "résumé.md").endswith("Nearest: default/2026/résumé.md.")
    assert "Nearest: default/plans/budget.md" in refusal(index, "lpans/budget.md")
    assert "Nearest: default/notes/4321.txt," in refusal(index, "notes/4321.tx")
    assert "default/notes/17.txt" not in refusal(index, "notes/17.txt")
    for name in "", "?", "y" * 300:
        assert "`docindex list`" in refusal(index, name)
