import gc
import tracemalloc
from functools import partial

from docindex import Document, Index
from docindex.engine.caches import Cache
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


def memory_kept_by(work):
    tracemalloc.start()
    try:
        work()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()


def test_the_limit_covers_what_cached_terms_hold_of_earlier_commits():
    with Index(":memory:", cache_bytes=200_000) as index:
        index.add(Document(str(n), f"w{n}") for n in range(40_000))
        with index._access.writing() as transaction:
            transaction.remove(list(range(1_000, 10_000)))

        def search_between_commits(numbers):
            for n in numbers:
                index.remove([str(n)])
                index.query(f"w{20_000 + n}", 0)

        search_between_commits(range(2))
        assert memory_kept_by(lambda: search_between_commits(range(2, 102))) < 800_000


def test_the_limit_covers_the_text_of_filters_and_prefixes():
    with Index(":memory:", cache_bytes=400_000) as index:
        index.add(Document("a", "owl", fields={"kind": "bird"}))

        def search(numbers):
            for n in numbers:
                index.query("owl", where=f"kind={n}{'x' * 30_000}")

        def complete(numbers):
            for n in numbers:
                index.query(f"{n}{'x' * 10_000}*")

        for work in search, complete:
            work([0])
            assert memory_kept_by(partial(work, range(1, 40))) < 600_000
