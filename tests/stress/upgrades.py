"""Signals at random moments of upgrading the index that the first release saved."""

import random
import signal
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path

from docindex import Index, copy, upgrade
from docindex.store.tables import REVISION
from tests.sql import execute
from tests.store.saved.releases import restore
from tests.stress.jobs import Step
from tests.stress.signals import Striker, until_it_lands
from tests.stress.workload import assert_sound

BLOWS = [signal.SIGKILL, signal.SIGINT, signal.SIGTERM]


def survive_upgrades(new_location: Callable[[], str], folder: Path, count: int, seed: int = 0) -> Counter:
    """Strike until `count` upgrades have died of it, and return how many by each signal."""

    def trial(blow: signal.Signals) -> bool:
        copy(saved, location := new_location())
        before = _everything(location)
        acknowledged = striker.run("upgrade", None, [Step("upgrade", {"location": location})], blow)
        if (after := _everything(location))["alembic_version"] != [(REVISION,)]:
            assert after == before and not acknowledged, "the index is neither as it was nor upgraded"
            upgrade(location)
        with Index(location) as index:
            assert assert_sound(index) == texts and index.cluster_list()[0].label == "Drinks"
        return not acknowledged

    saved, striker, landed = restore("docindex_1", str(folder / "saved.db")), Striker(random.Random(seed)), Counter()
    rows = execute(saved, "SELECT name, documents.id, text FROM documents JOIN sources ON sources.id = source_id")
    texts = {(source, id): text for source, id, text in rows}
    for _, blow in zip(range(count), cycle(BLOWS)):
        until_it_lands(partial(trial, blow))
        landed[blow.name] += 1
    return landed


def _everything(location: str) -> dict[str, list]:
    """The rows of every table. If those are what they were, the first release can use them."""
    execute(
        location, "SELECT * FROM state" + " FOR UPDATE" * (is_postgres := "://" in location)
    )  # A commit may be due.
    of_postgres = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
    names = execute(location, of_postgres if is_postgres else "SELECT name FROM sqlite_master WHERE type = 'table'")
    return {name: sorted(execute(location, f"SELECT * FROM {name}"), key=repr) for (name,) in names}
