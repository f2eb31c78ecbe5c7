import signal

import pytest

from tests.stress.crowd import survive_crowd
from tests.stress.disk import CannotMount, index_on, small_disk, survive_full_disk
from tests.stress.kills import KINDS, survive_signals
from tests.stress.upgrades import BLOWS, survive_upgrades


@pytest.mark.parametrize(
    ("backend", "blow"),
    [("sqlite", signal.SIGKILL), ("postgres", signal.SIGKILL), ("sqlite", signal.SIGTERM), ("postgres", signal.SIGINT)],
)
def test_a_job_cut_short_loses_nothing_and_can_be_finished(location, tmp_path, blow):
    assert survive_signals(location, tmp_path, len(KINDS), blow) == dict.fromkeys(KINDS, 1)


def test_an_upgrade_cut_short_leaves_the_old_index_or_the_new(new_location, tmp_path):
    assert survive_upgrades(new_location, tmp_path, len(BLOWS)) == {blow.name: 1 for blow in BLOWS}


def test_a_crowd_loses_nothing_and_sees_no_half_commit(location):
    assert survive_crowd(location, writers=3, readers=3, seconds=2)["commits"] >= 3


def test_a_full_disk_loses_nothing(backend, request):
    server = request.getfixturevalue("postgres") if backend == "postgres" else None
    try:
        with small_disk() as disk, index_on(disk, server) as location:
            assert survive_full_disk(location, disk, rooms=[0, 300_000])["add"] == 2
    except CannotMount as reason:
        pytest.skip(str(reason))
