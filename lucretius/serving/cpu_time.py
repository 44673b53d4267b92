"""The CPU time of what is followed, by which its work is told from the machine's other work."""

import resource
from collections.abc import Sequence
from contextlib import suppress

import psutil


def own_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_SELF)[:2])


def followed_seconds(pids: Sequence[int]) -> float:
    """Of our children that have ended, and of `pids` with their descendants, so far."""
    trees = set()
    for pid in pids:
        with suppress(psutil.Error):
            trees |= {psutil.Process(pid), *psutil.Process(pid).children(recursive=True)}
    seconds = (
        0 if psutil.Process() in trees else sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    )
    for process in trees:
        with suppress(psutil.Error):
            seconds += sum(process.cpu_times()[:4])  # its own, and its ended children's
    return seconds
