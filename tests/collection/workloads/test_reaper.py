import os
import subprocess
from subprocess import PIPE

import psutil
import pytest

from lucretius.collection.workloads import reaper
from lucretius.collection.workloads.reaper import Reaper
from tests.collection.support import alive, wait_for

SCRIPT = "(sleep 600 & echo $!); setsid sleep 600 & echo $!; wait"


@pytest.mark.parametrize("by_the_watchdog", [False, True])
def test_orphans_are_ended_but_not_a_daemon_or_a_bystander(by_the_watchdog):
    bystander = psutil.Popen(["sleep", "600"])
    with Reaper() as ours:
        shell = subprocess.Popen(["sh", "-c", SCRIPT], stdout=PIPE, env=os.environ | ours.mark(1))
        ours.adopt(shell.pid)
        orphan, daemon = (psutil.Process(int(shell.stdout.readline())) for _ in range(2))
        wait_for(lambda: os.getsid(daemon.pid) == daemon.pid)
        if not by_the_watchdog:
            ours.kill(1, shell)
            wait_for(lambda: not alive(orphan))
    with shell, bystander:
        try:
            wait_for(lambda: shell.poll() and not alive(orphan))
            assert alive(daemon)
            assert alive(bystander)
        finally:
            bystander.kill()
            daemon.kill()


@pytest.mark.parametrize("mark", ["", "-", "a"])
def test_a_mark_that_others_could_have_is_refused(mark, monkeypatch):
    monkeypatch.setattr(reaper, "_marked", lambda mark: [])  # so that a failure here ends nothing
    with pytest.raises(ValueError, match="no reaper's mark"):
        reaper._kill(mark, [], session=-1)
