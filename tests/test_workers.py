"""Work that is spread over processes gives the index that a local run gives."""

import multiprocessing
import random
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest
from distributed import Client, get_task_stream

from docindex import workers
from docindex.engine import loads
from docindex.errors import IncompatibleIndexError, UnavailableError
from tests.ingest.files import jsonl, write
from tests.servers import HOST, free_port

PATHS = "pages", "log.jsonl"


@contextmanager
def dask(*arguments, **options):
    command = [sys.executable, "-m", "dask", *arguments, "--host", HOST, "--no-dashboard"]
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def cluster():
    """A client of a scheduler with two workers, which nothing restarts."""
    address = f"tcp://{HOST}:{(port := free_port())}"
    worker = "worker", address, "--nthreads", "1", "--no-nanny", "--dashboard-address", f"{HOST}:0"
    scheduler = "scheduler", "--port", str(port), "--dashboard-address", f"{HOST}:0"
    with dask(*scheduler), dask(*worker), dask(*worker), Client(address, timeout=120, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
        yield client


@pytest.fixture
def local(open_index, monkeypatch, in_empty_folder):
    """The contents of a local build of `PATHS`, which make several tasks of each kind."""
    monkeypatch.setattr(loads, "LOAD_BYTES", 20_000)
    choose, words = random.Random(0).choices, [f"word{number}" for number in range(300)]
    write({f"pages/{name}.html": f"<title>Page</title><p>{' '.join(choose(words, k=30))}" for name in range(900)})
    write({"log.jsonl": jsonl({id_: " ".join(choose(words, k=10)) for id_ in range(500)})})
    index = open_index(":memory:")
    index.add_paths(PATHS, jobs=1)
    return contents(index)


def contents(index):
    return index.list(full=True), index.terms(), index.query_many(['word1 word2 "word3 word4"', "page word7"], n=50)


@pytest.mark.parametrize("backend", ["postgres"])
def test_dask_builds_the_same_index(docindex, index, cluster, local):
    with get_task_stream(cluster) as stream:
        assert docindex("add", *PATHS, "--scheduler", cluster.scheduler.address).status == 0
    assert {task["key"].partition("-")[0] for task in stream.data} == {"extract", "invert"}
    assert contents(index) == local


@pytest.mark.parametrize("backend", ["postgres"])
def test_killing_a_worker_that_has_tasks_loses_nothing(index, cluster, local):
    address, pid = cluster.run(lambda: psutil.Process().pid).popitem()
    victim = psutil.Process(pid)
    with ThreadPoolExecutor() as background, workers.dask_executor(cluster.scheduler.address) as (executor, jobs):
        victim.suspend()  # It is given tasks, and finishes none.
        adding = background.submit(index.add_paths, PATHS, executor=executor, jobs=jobs)
        while not (cluster.processing()[address] or adding.done()):
            time.sleep(0.05)
        was_waiting = not adding.done()
        victim.kill()
        assert (was_waiting, adding.result().failed) == (True, [])
    assert contents(index) == local


@pytest.mark.parametrize("backend", ["sqlite"])
def test_any_executor_will_do(index, local):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        index.add_paths(PATHS, executor=executor)
    assert contents(index) == local


@pytest.mark.parametrize("backend", ["sqlite"])
@pytest.mark.parametrize(
    ("difference", "cause"),
    [
        ("import Stemmer; Stemmer.version = lambda: '3.0.0'", r"analyser behaves differently .*PyStemmer 3\.0"),
        ("import docindex; docindex.__version__ = '9.9'", r"does not have docindex .*: it has 9\.9"),
    ],
)
def test_a_worker_that_is_installed_otherwise_is_named_and_none_of_its_work_is_stored(index, local, difference, cause):
    with (
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), exec, (difference, {})) as executor,
        pytest.raises(IncompatibleIndexError, match=cause),
    ):
        index.add_paths(PATHS, executor=executor)
    assert len(index) == 0


@pytest.mark.parametrize("backend", ["sqlite"])
def test_a_worker_without_this_docindex_and_then_no_worker_at_all_are_clear_errors(index, local, tmp_path, monkeypatch):
    (tmp_path / "other/docindex").mkdir(parents=True)
    (tmp_path / "other/docindex/__init__.py").touch()
    elsewhere, hidden = {"cwd": tmp_path / "other"}, ("--dashboard-address", f"{HOST}:0")
    address = f"tcp://{HOST}:{(port := free_port())}"
    monkeypatch.setattr(workers, "_PATIENCE_SECONDS", 120)
    with (
        dask("scheduler", "--port", str(port), *hidden, **elsewhere),
        dask("worker", address, "--no-nanny", *hidden, **elsewhere) as worker,
        workers.dask_executor(address) as (executor, _),
    ):
        with pytest.raises(IncompatibleIndexError, match=r"does not have docindex .*No module named"):
            index.add_paths(PATHS, executor=executor)
        monkeypatch.setattr(workers, "_PATIENCE_SECONDS", 1)
        worker.kill()
        with pytest.raises(UnavailableError, match="Lost every worker"):
            index.add_paths(PATHS, executor=executor)


def test_a_scheduler_that_does_not_answer_is_named(command, monkeypatch):
    monkeypatch.setattr(workers, "_PATIENCE_SECONDS", 1)
    address = f"tcp://{HOST}:{free_port()}"
    result = command("add", ".", "--scheduler", address)
    assert (result.status, f"Cannot reach a Dask scheduler at {address}" in result.err) == (2, True)


@pytest.mark.parametrize("backend", ["sqlite"])
def test_dask_embeds_as_this_machine_does(docindex, index, open_index, cluster):
    here = open_index(":memory:")
    for each in index, here:
        each.add_records([f"Order {number} of apples has been shipped." for number in range(40)])
    here.embed()
    with get_task_stream(cluster) as stream:
        assert docindex("embed", "--scheduler", cluster.scheduler.address).status == 0
    assert {task["key"].partition("-")[0] for task in stream.data} == {"embed"}
    assert index.query("fruit delivery", 40) == here.query("fruit delivery", 40) != []


def test_losing_the_scheduler_is_a_clear_error(cluster):
    """Last, because it ends the cluster."""
    scheduler = psutil.Process(cluster.run_on_scheduler(lambda: psutil.Process().pid))
    with (
        pytest.raises(UnavailableError, match="Lost the Dask scheduler"),
        workers.dask_executor(cluster.scheduler.address) as (executor, _),
    ):
        task = executor.submit(time.sleep, 100)
        while not any(cluster.processing().values()):
            time.sleep(0.05)
        scheduler.kill()
        task.result(timeout=60)
