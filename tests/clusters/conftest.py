import pytest

from tests.clusters.topics import collection


@pytest.fixture
def fitted(index):
    """Birds, baking and sailing are clusters 0, 1 and 2."""
    index.add(collection())
    index.cluster_fit(k=3)
    return index


@pytest.fixture
def memory(open_index):
    return open_index(":memory:")
