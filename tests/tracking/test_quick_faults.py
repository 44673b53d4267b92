"""The faults of test_faults.py in forked processes, which need not import MLflow again."""

import multiprocessing
import subprocess
import sys
import time

import psutil
import pytest

from lucretius.tracking.runs import tracked
from lucretius.tracking.store import open_store

FORK = multiprocessing.get_context("fork")
SWEEP = """
import os, time, joblib
from lucretius.commands.launchers import tie_workers_to_this_process

def job():
    print(os.getpid(), flush=True)
    time.sleep(600)

tie_workers_to_this_process()
joblib.Parallel(n_jobs=2, backend="loky")([joblib.delayed(job)()])
"""


def one_run(together, seconds=0):
    if not seconds:
        together.wait()
    with tracked(open_store(), "job", "run") as run:
        run.log_values({"watts": 1.0})
        if seconds:
            together.wait()
            time.sleep(seconds)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_eight_starts_at_once_on_a_fresh_store_and_then_a_kill(tmp_path, monkeypatch, runs_in):
    monkeypatch.chdir(tmp_path)
    together = FORK.Barrier(8, timeout=300)
    eight = [FORK.Process(target=one_run, args=(together,), daemon=True) for _ in range(8)]
    for process in eight:
        process.start()
    for process in eight:
        process.join()
    assert [process.exitcode for process in eight] == [0] * 8

    running = FORK.Barrier(2, timeout=300)
    victim = FORK.Process(target=one_run, args=(running, 600), daemon=True)
    victim.start()
    running.wait()
    open_store()
    assert runs_in(tmp_path)[-1].info.status == "RUNNING"
    victim.kill()
    victim.join()
    open_store()
    assert [run.info.status for run in runs_in(tmp_path)] == ["FINISHED"] * 8 + ["KILLED"]


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_busy_and_idle_workers_end_with_a_killed_sweep(start, wait_for):
    sweep = start(sys.executable, "-c", SWEEP, stdout=subprocess.PIPE)
    busy = int(sweep.stdout.readline())
    started = psutil.Process(sweep.pid).children()
    assert busy in [process.pid for process in started]
    assert len(started) >= 2

    def left():
        return [process for process in started if is_alive(process)]

    sweep.kill()
    try:
        wait_for(lambda: not left())
    finally:
        for process in left():
            process.kill()
        sweep.communicate()
