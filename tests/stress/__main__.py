"""Put an index through kills, Ctrl-C, a crowd and a full disk, on SQLite and on Postgres."""

import argparse
import signal
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tests.servers import Postgres
from tests.stress.crowd import survive_crowd
from tests.stress.disk import CannotMount, index_on, small_disk, survive_full_disk
from tests.stress.kills import survive_signals

TRIALS = ["kills", "ctrl-c", "crowd", "full-disk"]


def run(trial: str, postgres: Postgres | None, options: argparse.Namespace) -> Counter:
    if trial == "full-disk":
        with small_disk() as disk, index_on(disk, postgres) as location:
            return survive_full_disk(location, disk)
    with tempfile.TemporaryDirectory() as folder:
        location = postgres.create_database() if postgres else f"{folder}/docindex.db"
        if trial == "crowd":
            return survive_crowd(location, writers=8, readers=8, seconds=options.seconds)
        blow, count = (signal.SIGKILL, options.kills) if trial == "kills" else (signal.SIGINT, options.kills // 5)
        return survive_signals(location, Path(folder), count, blow, options.seed)


def databases(names: list[str]) -> Iterator[tuple[str, Postgres | None]]:
    if "sqlite" in names:
        yield "SQLite", None
    if "postgres" in names:
        with Postgres(durable=True) as postgres:
            yield "Postgres", postgres


def main() -> None:
    parser = argparse.ArgumentParser("python -m tests.stress", description=__doc__)
    parser.add_argument("--trials", nargs="+", choices=TRIALS, default=TRIALS)
    parser.add_argument("--databases", nargs="+", choices=["sqlite", "postgres"], default=["sqlite", "postgres"])
    parser.add_argument("--kills", type=int, default=200, help="on each database; Ctrl-C comes a fifth as often")
    parser.add_argument("--seconds", type=float, default=60, help="how long 8 writers and 8 readers work")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for name, postgres in databases(options.databases):
        for trial in options.trials:
            start = time.monotonic()
            try:
                counts = ", ".join(f"{what}: {count:,}" for what, count in run(trial, postgres, options).items())
                print(f"{name}, {trial}: passed in {time.monotonic() - start:.0f} s ({counts})", flush=True)
            except CannotMount as reason:
                print(f"{name}, {trial}: SKIPPED, since {reason}", flush=True)


if __name__ == "__main__":
    main()
