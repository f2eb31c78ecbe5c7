"""An index that any release wrote can be upgraded, and then answers and lives on like a new one."""

import itertools
import multiprocessing
import os
import queue
import signal
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from docindex import Document, IncompatibleIndexError, Index, Outline, copy, upgrade
from docindex.store import schema
from docindex.store.database import Session
from docindex.store.location import database_at
from tests.reference import RANKS, Reference, assert_best
from tests.sql import execute
from tests.store.saved.freeze import OTHERS, REMOVED, REPLACEMENT, TEA, write_files
from tests.store.saved.releases import FIRST_RELEASE, FORMATS, Release, check_out, restore

PATIENCE_SECONDS = 60
REFUSAL = "IncompatibleIndexError", "newer docindex"

on_postgres = pytest.mark.parametrize("backend", ["postgres"])


@pytest.fixture(params=FORMATS)
def saved(request, backend, tmp_path):
    empty = request.getfixturevalue("postgres").create_database() if backend == "postgres" else tmp_path / "docindex.db"
    location = restore(request.param, str(empty))
    upgrade(location)
    with Index(location) as index:
        yield index
        assert index.check().problems == []


def test_a_saved_index_answers_as_the_reference_does(saved):
    stored = [Document(d.id, d.text, d.title, d.fields, d.source, d.link) for d in saved.list(full=True)]
    files = [replace(document, outline=Outline(file_name=document.id)) for document in stored[:2]]
    reference = Reference(files + TEA + OTHERS)
    reference.add([REPLACEMENT])
    reference.remove([REMOVED])
    assert files + stored[2:] == list(reference.documents.values())
    for rank in RANKS:
        for query in "green tea 299", "barn owls 바다 cafe", "to be":
            assert_best(saved.query(query, rank=rank), reference.scores(query, rank))
    assert [hit.id for hit in saved.query('"tea leaves"', where="day>2026-01-01")] == ["long"]


def test_a_saved_clustering_keeps_its_labels_and_places_new_documents(saved):
    saved.add([Document("new tea", "a pot of green tea"), Document("new owl", "barn owl")])
    clusters = {member.id: member.cluster for member in saved.cluster_members()}
    assert saved.cluster_list()[0].label == "Drinks"
    assert [saved.cluster_show(one.key).cluster for one in saved.cluster_list()] == [0, 1]
    assert clusters["new tea"] == clusters["0"] == 0 and clusters["new owl"] == clusters["owl.md"] == 1


def test_a_sync_gives_files_their_headings_and_fields(saved, tmp_path):
    report = saved.sync(folder := write_files(tmp_path), source="birds")
    assert (report.added, report.updated, report.unchanged, report.removed) == (0, 2, 0, 0)
    assert saved.query("mice", details=True)[0].passage.heading == "Barn owl"
    assert saved.sync(folder, source="birds").unchanged == 2


@pytest.fixture(scope="module")
def first_release(tmp_path_factory):
    if not check_out(FIRST_RELEASE, folder := tmp_path_factory.mktemp("release")):
        pytest.skip("git does not have the commit of 0.1.0")
    return folder


@pytest.fixture(scope="module")
def old_process(first_release):
    with closing(Release(first_release)) as release:
        yield release


@pytest.fixture
def old(old_process, location, tmp_path):
    """0.1.0, with the name `index` for an index that it has written at `location`."""
    rows = [f"{n},{'green tea in a pot' if n % 2 else 'barn owl at night'} {n},{n % 5}\n" for n in range(40)]
    (table := tmp_path / "notes.csv").write_text("key,remark,stars\n" + "".join(rows))
    assert old_process(f"""
        index = Index({location!r}, create=True, stop_words=["a", "at", "in", "the"])
        index.add_paths({str(write_files(tmp_path))!r}, exclude=["*.tmp"])
        index.add_paths({str(table)!r}, id="key", text="remark")
        index.cluster_fit(k=2)
        index.cluster_fit(k=2, name="starred", where="stars>1")
        index.cluster_rename(0, "Mine")
        index.add(Document("late", "owl in the barn", "Night", dict(tags=["é"]), link="https://example.org"))
        index.remove(["7"])
        index.add(Document("7", "green tea in a pot 7", fields=dict(stars=2), source="notes"))
        index.check().ok
    """) is True  # fmt: skip
    yield old_process
    old_process("index.close()")


CONTENTS = """[
    [[d.source, d.id, d.title, d.text, d.fields, d.link] for d in index.list(full=True)],
    [[s.name, s.documents, s.options] for s in index.sources()],
    [[[m.id, m.cluster] for m in index.cluster_members(name=run.name)] for run in index.cluster_runs()],
    index.cluster_list()[0].label,
    sorted(hit.id for hit in index.query("owls at 11", n=100)),
]""".replace("\n", "")


def test_an_upgraded_index_has_the_new_analysis(old, location):
    old('index.add(Document("code", "loadInvoiceTotals of 12,500 зелёный 🚀")).added')
    upgrade(location)
    with Index(location) as index:
        for query in "invoice", "12500", "зеленый", "🚀":
            assert [hit.id for hit in index.query(query)] == ["code"]


def is_refusal(answer):
    return all(part in answer for part in REFUSAL)


def wait_for_locks(location, count):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while execute(location, "SELECT count(*) FROM pg_locks WHERE NOT granted") < [(count,)]:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_what_the_first_release_wrote_is_kept_and_that_release_then_refuses_it(old, location, open_index):
    before, steps = old(CONTENTS), []
    with pytest.raises(IncompatibleIndexError, match="docindex upgrade"):
        Index(location)
    assert "Upgraded" in upgrade(location, progress=lambda *step: steps.append(step))
    assert steps[-1] == (43, 43)
    index = open_index(location)
    assert eval(CONTENTS, {"index": index}) == before
    assert before[3] == "Mine" and index.check().problems == []
    report = index.sync()
    assert (report.added, report.removed, report.failed) == (0, 0, [])
    for use in "index.query('owl')", "index.add(Document('b', 'fig'))", f"Index({location!r})":
        assert is_refusal(old(use))


def test_the_documents_are_rebuilt_a_load_at_a_time_with_progress_after_each(old, location, open_index, monkeypatch):
    old("index.add(Document(f'long {n}', 'owl ' * 5000) for n in range(57))")
    monkeypatch.setattr("docindex.engine.rebuild.LOAD_BYTES", 100_000)
    monkeypatch.setattr("docindex.store.paging._PAGE_BYTES", 50_000)
    before, steps = old(CONTENTS), []
    upgrade(location, progress=lambda *step: steps.append(step))
    assert len(steps) > 2 and steps == sorted(set(steps)) and steps[-1] == (100, 100)
    assert eval(CONTENTS, {"index": open_index(location)}) == before


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_copy_keeps_the_old_format(old, location, new_location, open_index, kind):
    before, backup = old(CONTENTS), new_location(kind)
    assert copy(location, backup).documents == 43
    assert old(f"index.close()\nindex = Index({backup!r})\n{CONTENTS}") == before
    assert old("index.add(Document('b', 'owl')).added, index.remove('b').removed, index.check().ok") == [1, 1, True]
    upgrade(backup)
    assert eval(CONTENTS, {"index": open_index(backup)}) == before


def upgrade_until(location, last_statement):
    def guarded(*arguments):
        if next(statements) == last_statement:
            os.kill(os.getpid(), signal.SIGKILL)
        return original(*arguments)

    statements, original, Session._guarded = itertools.count(), Session._guarded, guarded
    Session.commit = lambda session: os.kill(os.getpid(), signal.SIGKILL)
    upgrade(location, progress=lambda *_: None)


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")
def test_an_upgrade_that_is_killed_leaves_the_index_to_the_first_release(old, location, open_index):
    before = old(CONTENTS)
    for last_statement in 5, 15, 25, 40, None:
        process = multiprocessing.get_context("fork").Process(target=upgrade_until, args=(location, last_statement))
        process.start()
        process.join()
        assert process.exitcode == -signal.SIGKILL
        assert old(f"index.close()\nindex = Index({location!r})\n{CONTENTS}") == before
        assert old("index.add(Document('b', 'owl')).added, index.remove('b').removed, index.check().ok") == [1, 1, True]
    upgrade(location)
    assert eval(CONTENTS, {"index": open_index(location)}) == before


def test_old_readers_go_on_during_the_rebuild_and_old_writers_wait_and_are_refused(old, location, open_index):
    def meanwhile(done, total):
        if done == total and not seen:
            old("from concurrent.futures import ThreadPoolExecutor\nimport queue\nnotices = queue.Queue()\nNone")
            old(f"writer = Index({location!r}, on_wait=notices.put)\nthreads = ThreadPoolExecutor()\nNone")
            old("writes = [threads.submit(writer.add, Document(id, 'fig')) for id in 'xy']\nNone")
            assert "Waiting" in old("[notices.get(timeout=60) for _ in writes][-1]")
            seen.append(old(CONTENTS))

    before, seen = old(CONTENTS), []
    upgrade(location, progress=meanwhile)
    assert seen == [before]
    assert is_refusal(old("writes[0].result()")) and is_refusal(old("writes[1].result()"))
    old("writer.close()")
    assert eval(CONTENTS, {"index": open_index(location)}) == before


@on_postgres
def test_a_long_snapshot_holds_up_the_upgrade_but_no_other_reader(old, location):
    before, notices = old(CONTENTS), queue.Queue()
    old("held = index.snapshot()\nreader = held.__enter__()\nNone")
    with ThreadPoolExecutor() as threads:
        upgrading = threads.submit(upgrade, location, on_wait=notices.put)
        try:
            assert "Waiting for readers" in notices.get(timeout=PATIENCE_SECONDS)
            wait_for_locks(location, 1)
            assert threads.submit(old, CONTENTS).result(PATIENCE_SECONDS) == before
            assert old("len(reader.list())") == 43 and not upgrading.done()
        finally:
            old("held.__exit__(None, None, None)")
        assert "Upgraded" in upgrading.result(PATIENCE_SECONDS)
    assert is_refusal(old(CONTENTS))


@on_postgres
def test_a_reader_that_waited_for_the_switch_gets_the_old_answer_or_a_refusal(old, location, monkeypatch):
    def commit_when_a_reader_waits(session):
        answers.append(threads.submit(old, query))
        wait_for_locks(location, 1)
        commit(session)

    query = "[[hit.id, hit.text] for hit in index.query('green pot', full=True)]"
    before, answers, commit = old(query), [], Session.commit
    old(f"index.close()\nindex = Index({location!r})\nNone")
    monkeypatch.setattr(Session, "commit", commit_when_a_reader_waits)
    with ThreadPoolExecutor() as threads:
        upgrade(location)
    assert answers[0].result() == before or "IncompatibleIndexError" in answers[0].result()
    assert is_refusal(old(query))


def test_of_two_upgrades_at_once_one_does_the_work(old, location, open_index):
    def start_another(done, total):
        if not others:
            others.append(threads.submit(upgrade, location, on_wait=notices.put))
            assert "Waiting for another writer" in notices.get(timeout=PATIENCE_SECONDS)

    before, others, notices = old(CONTENTS), [], queue.Queue()
    with ThreadPoolExecutor() as threads:
        assert "Upgraded" in upgrade(location, progress=start_another)
        assert "already" in others[0].result()
    assert eval(CONTENTS, {"index": open_index(location)}) == before


def test_every_table_has_the_owner_and_grants_of_documents_whoever_upgrades(postgres):
    owner, reader, admin, stranger = (f'"{name} {uuid.uuid4().hex}"' for name in ("Owner", "reader", "admin", "other"))
    execute(url := postgres.create_database(), *(f"CREATE ROLE {role}" for role in (owner, reader, stranger)))
    execute(url, f"CREATE ROLE {admin} LOGIN PASSWORD 'p' IN ROLE {owner}", f"GRANT ALL ON SCHEMA public TO {owner}")
    restore("docindex_1", f"{url}?options=-crole%3D{owner[1:-1].replace(' ', '%5C%20')}")
    execute(
        url,
        f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {reader} WITH GRANT OPTION",
        "GRANT REFERENCES ON ALL TABLES IN SCHEMA public TO PUBLIC",
        f"ALTER DEFAULT PRIVILEGES FOR ROLE {admin} GRANT ALL ON TABLES TO {stranger}",
        f"CREATE SCHEMA AUTHORIZATION {admin}",  # It comes first in that role's search path.
    )
    rights = """
        SELECT DISTINCT relnamespace, relowner, ARRAY(SELECT unnest(relacl)::text ORDER BY 1) FROM pg_class
        WHERE relkind = 'r' AND relnamespace::regnamespace::text NOT IN ('pg_catalog', 'information_schema')"""
    before, as_admin = execute(url, rights), url.replace("postgres@", f"{admin[1:-1].replace(' ', '%20')}:p@")
    upgrade(as_admin)
    execute(url, "DROP TABLE terms")  # So that there is a table to add, whatever the latest migration does.
    with closing(database_at(as_admin)) as database, schema.migrating(database) as session:
        session.execute("CREATE TABLE terms (term text)")
    assert execute(url, rights) == before and len(before) == 1
