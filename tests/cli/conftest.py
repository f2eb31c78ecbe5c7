import pytest

from docindex import Document

DOCUMENTS = [
    Document("a.md", "The battery life is long.", "Laptop", {"stars": 5}, "reviews", "https://example.org/a"),
    Document("b.md", "An old battery, and a dim screen.", None, {"stars": 2}, "reviews"),
    Document("c.md", "A quiet room.", "Hôtel", {"stars": 4}, "reviews"),
    Document("c.md", "Buy a screen.", source="notes"),
]


@pytest.fixture
def filled(docindex, index):
    """Runs a command on an index of `DOCUMENTS`."""
    index.add(DOCUMENTS)
    return docindex
