"""Many processes that write and read one index at once, from before it exists.

Every commit adds or removes documents in pairs, and stamps one pair that all writers share, so a reader that saw half
a commit would see a document without its twin.
"""

import random
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from docindex import Document, Index
from tests.stress.workload import PROCESSES, Texts, assert_sound, documents, prose

SIDES = ("left", "right")
KEPT_PAIRS = 20


def survive_crowd(location: str, writers: int, readers: int, seconds: float) -> Counter:
    """Returns the number of commits and of reads. An error in any process is raised here."""
    with ProcessPoolExecutor(writers + readers, PROCESSES) as pool:
        writing = [pool.submit(_write, location, number, seconds) for number in range(writers)]
        reading = [pool.submit(_read, location, writers, seconds) for _ in range(readers)]
        commits, written = zip(*(each.result() for each in writing), strict=True)
        reads = [each.result() for each in reading]
    with Index(location) as index:
        kept = {key: text for key, text in assert_sound(index).items() if key[0] != "shared"}
    assert kept == {key: text for texts in written for key, text in texts.items()}, "a commit was lost"
    assert min(commits) and min(reads), "a process never had its turn"
    return Counter(commits=sum(commits), reads=sum(reads), **{"commits by the slowest writer": min(commits)})


def _write(location: str, number: int, seconds: float) -> tuple[int, Texts]:
    generator, source, mine, commits = random.Random(number), f"writer{number}", {}, 0
    with Index(location, create=True) as index:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            commits += 1
            pair = {(source, f"{commits} {side}"): f"{source} {prose(generator)}" for side in SIDES}
            stamps = [Document(id=side, text=f"stamp {source} turn{commits}", source="shared") for side in SIDES]
            mine |= pair
            if len(mine) <= 2 * KEPT_PAIRS or generator.random() < 0.7:
                index.add(documents(pair) + stamps)
            else:
                _add_and_retire(index, documents(pair) + stamps, mine)
            _maintain(index, generator)
    return commits, mine


def _add_and_retire(index: Index, new: list[Document], mine: Texts) -> None:
    oldest = list(mine)[:2]
    with index.transaction() as writer:
        writer.add(new)
        for source, id in oldest:
            writer.remove([id], source=source)
            del mine[source, id]


def _maintain(index: Index, generator: random.Random) -> None:
    chance = generator.random()
    if chance < 0.01:
        index.optimize()
    elif chance < 0.02 and index.stats().documents > 50:
        index.cluster_fit(k=3)


def _read(location: str, writers: int, seconds: float) -> int:
    newest, reads = Counter(), 0
    with Index(location, create=True) as index:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            reads += 1
            source = f"writer{reads % writers}"
            stamps = [hit.text for hit in index.query("stamp", full=True)]
            assert stamps == stamps[:1] * 2, f"half a commit is visible: {stamps}"
            hits = index.query(f"+{source} -stamp", n=100_000)
            pairs = Counter(int(hit.id.split()[0]) for hit in hits)
            assert set(pairs.values()) <= {2}, f"half a commit is visible: {pairs}"
            assert max(pairs, default=0) >= newest[source], "a commit that was seen has gone"
            newest[source] = max(pairs, default=0)
    return reads
