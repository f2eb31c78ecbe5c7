"""Signals at random moments of add, sync, merge, fit and embed, all on one index that lives through them."""

import random
import signal
from collections import Counter
from functools import partial
from itertools import cycle
from pathlib import Path

from docindex import Index
from tests.stress.jobs import Jobs, Step
from tests.stress.signals import Striker, until_it_lands
from tests.stress.workload import Texts, assert_sound, stored

KINDS = ["add", "sync", "merge", "fit", "embed"]


def survive_signals(location: str, folder: Path, count: int, blow: signal.Signals, seed: int = 0) -> Counter:
    """Strike until `count` jobs have died of it, and return how many of each kind."""

    def trial(kind: str) -> bool:
        steps = getattr(jobs, kind)()
        before, themes_before = stored(index), _themes(index)
        acknowledged = striker.run(kind, location, steps, blow)
        themes = _verify_and_finish(location, before, steps[:acknowledged], steps[acknowledged:])
        assert stored(index) == _after(before, steps), "running it again did not finish the job"
        assert themes in (themes_before, _themes(index)), "the clustering is neither the old nor the new"
        assert kind != "embed" or index.stats().unembedded == 0, "running it again left passages without vectors"
        return acknowledged < len(steps)

    generator, landed = random.Random(seed), Counter()
    with Index(location, create=True) as index:
        jobs, striker = Jobs(index, folder / "files", generator), Striker(generator)
        for _, kind in zip(range(count), cycle(KINDS)):
            until_it_lands(partial(trial, kind))
            landed[kind] += 1
        assert_sound(index)  # What any earlier rerun left was checked after the next signal.
    return landed


def _verify_and_finish(location: str, before: Texts, done: list[Step], undone: list[Step]) -> list[list[str]]:
    """Returns the themes as the signal left them."""
    with Index(location) as reopened:
        texts, themes = assert_sound(reopened), _themes(reopened)
        promised, possible = _after(before, done), _after(before, done + undone[:1])
        for key in texts.keys() | promised.keys():
            assert texts.get(key) in (promised.get(key), possible.get(key)), f"{key} is neither its old nor new self"
        for step in undone:
            step.run(reopened)
    return themes


def _themes(index: Index) -> list[list[str]]:
    return [[each.term for each in cluster.terms] for cluster in index.cluster_list()] if index.cluster_runs() else []


def _after(texts: Texts, steps: list[Step]) -> Texts:
    for step in steps:
        texts = texts | step.changes
    return {key: text for key, text in texts.items() if text is not None}
