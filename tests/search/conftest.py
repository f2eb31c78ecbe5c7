import pytest

from docindex import Document, Index


@pytest.fixture
def holding():
    """Makes an index in memory, for what does not depend on the database. Texts get the ids "0", "1" and so on."""
    opened = []

    def make(*documents, **settings):
        opened.append(Index(":memory:", **settings))
        opened[-1].add(Document(str(n), one) if isinstance(one, str) else one for n, one in enumerate(documents))
        return opened[-1]

    yield make
    for index in opened:
        index.close()
