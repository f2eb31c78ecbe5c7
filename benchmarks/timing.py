"""Stopwatches. Rivals take turns, so that a change in the machine's speed touches them all alike."""

import gc
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

import psutil

K = TypeVar("K")
T = TypeVar("T")
SAMPLING_SECONDS = 0.1


def alternate(rivals: Mapping[K, Callable[[], T]], rounds: int) -> dict[K, list[T]]:
    """What each rival returned in each round."""
    samples: dict[K, list[T]] = {name: [] for name in rivals}
    for _ in range(rounds):
        for name, run in rivals.items():
            gc.collect()
            samples[name].append(run())
    return samples


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def seconds_each(work: Callable[[T], object], items: Sequence[T]) -> float:
    start = time.perf_counter()
    for item in items:
        work(item)
    return (time.perf_counter() - start) / len(items)


def run(command: Iterable[object]) -> str:
    """The command's standard output."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise RuntimeError(f"{done.args} ended with status {done.returncode}:\n{done.stderr}")
    return done.stdout


def seconds_and_peak(command: list[str]) -> tuple[float, int]:
    """The time a command takes, and the most memory that it and its children were seen to hold together."""
    with tempfile.TemporaryFile("w+") as log, ThreadPoolExecutor(1) as watcher:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        peak = watcher.submit(_watch, process)
        status = process.wait()
        elapsed = time.perf_counter() - start
        log.seek(0)
        if status:
            raise RuntimeError(f"{command} ended with status {status}:\n{log.read()}")
        return elapsed, peak.result()


def resident_bytes(pid: int) -> int:
    """Of a process and its children; 0 if one has just ended."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        return sum(process.memory_info().rss for process in [parent, *parent.children(recursive=True)])
    return 0


def _watch(process: subprocess.Popen[bytes]) -> int:
    peak = 0
    while process.returncode is None:
        peak = max(peak, resident_bytes(process.pid))
        time.sleep(SAMPLING_SECONDS)
    return peak
