"""No statement does much more work than its parameters and results call for, whatever statistics the planner has.

Work is counted, not timed: steps of SQLite's virtual machine, and rows and pages that Postgres's plan handles.
"""

import json
import math
import random
from functools import partial

import pytest

from docindex import Document, Index
from docindex.segments import blocks
from docindex.store.database import Session
from docindex.store.statements import Prepared
from docindex.store.tables import metadata
from tests.sql import execute

DOCUMENTS = 8_000
WORK_PER_ITEM, SLACK = 25, 1_500
STEPS_PER_ROW = 10
EXPLAINING = "min_duration = 0", "analyze = on", "buffers = on", "timing = off", "format = json", "level = notice"

# Like the counts, this is meant to read many rows for the sake of a few.
WHOLE = "BETWEEN anon_1.value"


def on_sqlite(session, run):
    steps = []
    session.driver.set_progress_handler(lambda: steps.append(None), STEPS_PER_ROW)
    changes = session.driver.total_changes
    rows = run()
    session.driver.set_progress_handler(None, 0)
    return rows, len(steps), session.driver.total_changes - changes


def on_postgres(session, run):
    """auto_explain reports the plan that really ran, which EXPLAIN's need not be."""

    def note(notice):
        plans.append(json.loads(notice.message_primary.partition("plan:")[2])["Plan"])

    plans = []
    session.execute("LOAD 'auto_explain'" + "".join(f"; SET auto_explain.log_{option}" for option in EXPLAINING))
    session.driver.add_notice_handler(note)
    rows = run()
    session.execute("SET auto_explain.log_min_duration = -1")  # The report comes when the next statement starts.
    session.driver.remove_notice_handler(note)
    plan = plans[-1]
    changes = plan["Plans"][-1]["Actual Rows"] if plan["Node Type"] == "ModifyTable" else 0
    return rows, rows_handled(plan) + plan["Shared Hit Blocks"] + plan["Shared Read Blocks"], changes


def rows_handled(node):
    own = node["Actual Rows"] + sum(count for name, count in node.items() if name.startswith("Rows Removed"))
    return own * node["Actual Loops"] + sum(map(rows_handled, node.get("Plans", ())))


def meter(monkeypatch):
    """From now on, each statement that works too hard is put in the dict that this returns."""
    wasteful, unmetered = {}, Session.run

    def metered(session, statement, **parameters):
        items = math.prod(len(value) for value in parameters.values() if type(value) is list)
        measure = on_sqlite if session.database.path else on_postgres
        rows, work, changes = measure(session, partial(unmetered, session, statement, **parameters))
        built = statement.build() if isinstance(statement, Prepared) else statement
        sql = " ".join(str(built.compile(session.database.engine)).split())
        is_whole = WHOLE in sql or "count(" in sql
        if work > SLACK + WORK_PER_ITEM * (items + len(rows) + changes + is_whole * DOCUMENTS):
            wasteful[sql] = f"{work} for {items} items and {len(rows) + changes} rows"
        return rows

    monkeypatch.setattr(Session, "run", metered)
    return wasteful


def generated(ids, source, seed=0):
    generator = random.Random(seed)
    for id_ in ids:
        words = (f"{generator.randrange(10**digits)}w" for digits in (1, 2, 3, 4, 5))
        yield Document(str(id_), " ".join(words), fields={"size": id_ % 7}, source=source)


def use_everything(index, source, destination):
    """Each kind of call, on one item and on many."""
    for count in 1, 300:
        index.add(generated(range(count), source, seed=count))
        index.add(generated(range(count), source, seed=count))
        index.remove(
            map(str, range(1000, 1000 + count)) if count == 1 else [str(2000 + n) for n in range(30)], source=source
        )
        words = " ".join(f"{n}w" for n in range(100, 100 + count))
        index.query(words, n=count, details=True, facets=["size"], where="size>2", expand=True, explain=True)
    index.query('"1w 12w" 123* 1234x', suggest=True, cluster=0)
    index.similar((source, "5")), index.show((source, "5")), index.list(5, source=source)
    index.terms(5, prefix="12"), index.sources(), index.stats()
    index.cluster_list(), index.cluster_show(0), index.cluster_assign("1w 12w"), index.cluster_rename(0, "first")
    index.cluster_move([(source, "5")], 1), index.add(generated(range(10), source, seed=7))
    for n in range(10):
        index.add(generated([n], "small"))
    index.remove(source="small")
    index.optimize()
    index.copy(destination)
    assert index.check().ok
    index.cluster_drop("default")


@pytest.mark.parametrize("statistics", ["none", "from when it was small", "from before a new source"])
def test_no_statement_works_harder_than_it_needs_to(location, backend, statistics, tmp_path, monkeypatch):
    def analyze_if(wanted):
        if statistics == wanted:
            execute(location, *(f"ANALYZE {table}" for table in metadata.tables))

    monkeypatch.setattr(blocks, "BLOCK_BYTES", 60)  # As many blocks as a large index has.
    with Index(location, create=True) as index:
        if backend == "postgres":
            execute(location, *(f"ALTER TABLE {table} SET (autovacuum_enabled = off)" for table in metadata.tables))
        index.add(generated(range(3), "old"))
        index.cluster_fit(k=2)
        analyze_if("from when it was small")
    with Index(location) as index:
        index.add(generated(range(DOCUMENTS // 2), "old"))
        analyze_if("from before a new source")
        index.add(generated(range(DOCUMENTS // 2), "new"))
        index.cluster_fit(k=2)
    with Index(location) as index:
        wasteful = meter(monkeypatch)
        use_everything(index, "new", tmp_path / "copy.db")
    assert not wasteful, "\n".join(f"{name}: {work}" for name, work in wasteful.items())
