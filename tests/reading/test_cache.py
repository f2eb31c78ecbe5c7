from docindex import Document
from docindex.reading.cache import Cache
from docindex.store import segments


def test_the_oldest_entries_go_when_the_limit_is_passed():
    cache = Cache(250_000)
    for key in "abc":
        cache.put(key, key.upper(), 100_000)
    assert [cache.get(key) for key in "abc"] == [None, "B", "C"]


def test_results_do_not_depend_on_the_cache(index, open_index, location):
    index.add(Document(str(n), f"owl w{n % 7} nest w{n % 3}") for n in range(50))
    forgetful = open_index(location, cache_bytes=0)
    for text in "owl w1", '"w2 nest" -w0', "w*":
        assert forgetful.query(text) == index.query(text) != []


def test_after_a_commit_only_its_own_segment_is_read(index, monkeypatch):
    index.add(Document(str(n), "owl nest") for n in range(50))
    index.query("owl")
    index.add(Document("new", "owl"))
    index.remove(["0"])
    read, unwatched = [], segments.blocks_for_terms
    monkeypatch.setattr(segments, "blocks_for_terms", lambda *given: read.append(given[1]) or unwatched(*given))
    assert [hit.id for hit in index.query("owl", 2)] == ["new", "1"]
    index.query("owl")
    assert read == [[2]]
