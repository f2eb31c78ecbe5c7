"""Running steps in another process, and sending it a signal on the way."""

import os
import random
import signal
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from multiprocessing.connection import wait

import docindex
from docindex.cli.signals import Stop
from tests.stress.jobs import Step
from tests.stress.workload import PATIENCE_SECONDS, PROCESSES

INTERRUPTED = 130


class Striker:
    """Sends each signal at a random moment within the time that such a job last took."""

    def __init__(self, generator: random.Random) -> None:
        self._generator, self._durations = generator, {}

    def run(self, kind: str, location: str | None, steps: list[Step], blow: signal.Signals) -> int:
        """Returns how many steps were acknowledged. With no index to open, they are functions of the package."""
        # The first job of a kind runs to its end, which tells how long the others have.
        delay = self._generator.uniform(0, self._durations[kind]) if kind in self._durations else PATIENCE_SECONDS
        acknowledged, seconds = _run_and_strike(location, steps, delay, blow)
        if acknowledged == len(steps):
            self._durations[kind] = seconds
        return acknowledged


def until_it_lands(trial: Callable[[], bool]) -> None:
    """A job that ended before its signal came does not count."""
    assert any(trial() for _ in range(50)), "no signal came in time"


def _run_and_strike(location: str | None, steps: list[Step], delay: float, blow: signal.Signals) -> tuple[int, float]:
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
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A shell has its background jobs ignore it.
    Stop()  # The command line's handlers.
    with suppress(KeyboardInterrupt), docindex.Index(location) if location else nullcontext(docindex) as index:
        opened.send(True)
        for step in steps:
            step.run(index)
            acknowledged.value += 1
        finished.send(True)
        time.sleep(1)
    sys.exit(INTERRUPTED)
