import pytest

from docindex import Document

TEXTS = ["red fox runs", "grey owl sleeps", "red owl eggs", "fox cubs and fox dens", "old pike swims", "owl nest eggs"]


@pytest.fixture
def fill():
    """Gives an index two sources, fields, two segments, a removed document and a clustering."""

    def fill(index):
        documents = [
            Document(str(n), text, f"T{n}", {"n": n, "tags": ["a", "é"]}, "wild") for n, text in enumerate(TEXTS)
        ]
        index.add(documents)
        index.add([Document("0", "red fox again", link="https://example.org/0"), Document("empty", "")])
        index.remove(["4"])
        index.cluster_fit(k=2)
        return index

    return fill
