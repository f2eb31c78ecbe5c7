"""Signals at random moments of add, sync, merge and fit, all on one index that lives through them."""

import os
import random
import signal
import sys
import time
from collections import Counter
from contextlib import suppress
from itertools import cycle
from multiprocessing.connection import wait
from pathlib import Path

from docindex import Index
from tests.stress.jobs import Jobs, Step
from tests.stress.workload import PATIENCE_SECONDS, PROCESSES, Texts, assert_sound, stored

KINDS = ["add", "sync", "merge", "fit"]
INTERRUPTED = 130


def survive_signals(location: str, folder: Path, count: int, blow: signal.Signals, seed: int = 0) -> Counter:
    """Strike until `count` jobs have died of it, and return how many of each kind. Misses are not counted."""
    generator, landed, durations = random.Random(seed), Counter(), {}
    with Index(location, create=True) as index:
        jobs = Jobs(index, folder / "files", generator)
        for _, kind in zip(range(count), cycle(KINDS)):
            for _ in range(50):
                # The first job of a kind runs to its end, which tells how long the others have.
                delay = generator.uniform(0, durations[kind]) if kind in durations else PATIENCE_SECONDS
                if (finished_in := _trial(index, location, getattr(jobs, kind)(), delay, blow)) is None:
                    landed[kind] += 1
                    break
                durations[kind] = finished_in
    assert landed.total() == count
    return landed


def _trial(index: Index, location: str, steps: list[Step], delay: float, blow: signal.Signals) -> float | None:
    """Returns the seconds that the job took, or None if it was cut short."""
    before, themes_before = stored(index), _themes(index)
    acknowledged, seconds = _run_and_strike(location, steps, delay, blow)
    with Index(location) as reopened:
        texts, themes = assert_sound(reopened), _themes(reopened)
        promised, possible = _after(before, steps[:acknowledged]), _after(before, steps[: acknowledged + 1])
        for key in texts.keys() | promised.keys():
            assert texts.get(key) in (promised.get(key), possible.get(key)), f"{key} is neither its old nor new self"
        for step in steps[acknowledged:]:
            step.run(reopened)
    assert assert_sound(index) == _after(before, steps), "running it again did not finish the job"
    assert themes in (themes_before, _themes(index)), "the clustering is neither the old nor the new"
    return seconds if acknowledged == len(steps) else None


def _themes(index: Index) -> list[list[str]]:
    return [[each.term for each in cluster.terms] for cluster in index.cluster_list()] if index.cluster_runs() else []


def _after(texts: Texts, steps: list[Step]) -> Texts:
    for step in steps:
        texts = texts | step.changes
    return {key: text for key, text in texts.items() if text is not None}


def _run_and_strike(location: str, steps: list[Step], delay: float, blow: signal.Signals) -> tuple[int, float]:
    """How many steps were acknowledged, and the seconds from the start to the last of them or to the blow."""
    opened, finished, acknowledged = PROCESSES.Pipe(), PROCESSES.Pipe(), PROCESSES.RawValue("i", 0)
    process = PROCESSES.Process(target=_work, args=(location, steps, opened[1], finished[1], acknowledged))
    process.start()
    try:
        assert wait([opened[0], process.sentinel], PATIENCE_SECONDS) == [opened[0]], "the job did not start"
        start = time.monotonic()
        ended = wait([finished[0], process.sentinel], delay)
        seconds = time.monotonic() - start
        os.kill(process.pid, signal.SIGKILL if ended else blow)
        process.join(PATIENCE_SECONDS)
        assert process.exitcode in (-signal.SIGKILL, INTERRUPTED), f"the job ended with status {process.exitcode}"
    finally:
        process.kill()
    return acknowledged.value, seconds


def _work(location, steps, opened, finished, acknowledged) -> None:
    """The index stays open after the last step, so that only commits, and no orderly close, can have saved it."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with suppress(KeyboardInterrupt), Index(location) as index:
        opened.send(True)
        for step in steps:
            step.run(index)
            acknowledged.value += 1
        finished.send(True)
        time.sleep(1)
    sys.exit(INTERRUPTED)
