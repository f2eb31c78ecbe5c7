"""Put an index through signals, interrupted upgrades, a crowd and a full disk, on SQLite and on Postgres."""

import argparse
import signal
import tempfile
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tests.servers import Postgres
from tests.stress.crowd import survive_crowd
from tests.stress.disk import CannotMount, index_on, small_disk, survive_full_disk
from tests.stress.kills import survive_signals
from tests.stress.upgrades import survive_upgrades

BLOWS = {"kills": signal.SIGKILL, "ctrl-c": signal.SIGINT, "sigterm": signal.SIGTERM}
TRIALS = [*BLOWS, "upgrades", "crowd", "full-disk"]


def run(trial: str, postgres: Postgres | None, options: argparse.Namespace) -> Counter:
    if trial == "full-disk":
        with small_disk() as disk, index_on(disk, postgres) as location:
            return survive_full_disk(location, disk)
    with tempfile.TemporaryDirectory() as folder:
        prefix = f"{postgres.create_database()}?schema=" if postgres else f"{folder}/"
        if trial == "upgrades":
            return survive_upgrades(lambda: prefix + uuid.uuid4().hex, Path(folder), options.signals, options.seed)
        if trial == "crowd":
            return survive_crowd(f"{prefix}docindex", options.writers, options.readers, options.seconds)
        count = options.kills if trial == "kills" else options.signals
        return survive_signals(f"{prefix}docindex", Path(folder), count, BLOWS[trial], options.seed)


def databases(names: list[str], processes: int) -> Iterator[tuple[str, Postgres | None]]:
    if "sqlite" in names:
        yield "SQLite", None
    if "postgres" in names:
        with Postgres(durable=True, max_connections=2 * processes + 20) as postgres:
            yield "Postgres", postgres


def main() -> None:
    parser = argparse.ArgumentParser("python -m tests.stress", description=__doc__)
    parser.add_argument("--trials", nargs="+", choices=TRIALS, default=TRIALS)
    parser.add_argument("--databases", nargs="+", choices=["sqlite", "postgres"], default=["sqlite", "postgres"])
    parser.add_argument("--kills", type=int, default=200, help="how many land on each database")
    parser.add_argument("--signals", type=int, default=40, help="how many land in each of ctrl-c, sigterm and upgrades")
    parser.add_argument("--writers", type=int, default=8, help="how many processes of the crowd write")
    parser.add_argument("--readers", type=int, default=8, help="how many processes of the crowd read")
    parser.add_argument("--seconds", type=float, default=60, help="how long the crowd works")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for name, postgres in databases(options.databases, options.writers + options.readers):
        for trial in options.trials:
            start = time.monotonic()
            try:
                counts = ", ".join(f"{what}: {count:,}" for what, count in run(trial, postgres, options).items())
                print(f"{name}, {trial}: passed in {time.monotonic() - start:.0f} s ({counts})", flush=True)
            except CannotMount as reason:
                print(f"{name}, {trial}: SKIPPED, since {reason}", flush=True)


if __name__ == "__main__":
    main()
