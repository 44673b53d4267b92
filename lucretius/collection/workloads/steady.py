"""Holding the machine at a steady CPU load. It needs no JDK."""

import math
import os
import random
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lucretius.errors import require

STEPS = (0.0, 0.25, 0.5, 0.75, 1.0)
CATCH_UP = 0.05  # seconds by which a thread that was kept waiting may make up for it


@contextmanager
def hold(load: float) -> Iterator[None]:
    """Use this share, from 0 to 1, of the CPUs that this process may use, during the block.

    A thread for each CPU compresses text, which is ordinary integer work and runs outside
    Python's global lock. It rests until its CPU time is its share of the time that has passed.
    """
    require(0 <= load <= 1, f"A load of {load} is out of range. Give a share from 0 to 1.")
    cpus, done = usable_cpus(), threading.Event()
    count = math.ceil(cpus) if load else 0
    # With more threads, each piece of work is longer, so that they do not queue for that lock.
    text = random.Random(0).randbytes(16_000 + 500 * count).hex().encode()
    threads = [
        threading.Thread(target=_work, args=(text, load * cpus / count, done), daemon=True)
        for _ in range(count)
    ]
    try:
        for thread in threads:
            thread.start()
        yield
    finally:
        done.set()
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join()


def usable_cpus(root: Path = Path("/")) -> float:
    """Those that this process may run on, or its cgroup's quota if that is less."""
    affinity = getattr(os, "sched_getaffinity", None)
    return min([len(affinity(0)) if affinity else os.cpu_count() or 1, *_quotas(root)])


def _work(text: bytes, share: float, done: threading.Event) -> None:
    due, used = time.monotonic(), time.thread_time()
    while not done.wait(due - time.monotonic()):
        zlib.compress(text)
        before, used = used, time.thread_time()
        due = max(due + (used - before) / share, time.monotonic() - CATCH_UP)


def _quotas(root: Path) -> Iterator[float]:
    """Of its cgroup and those above, in version 2's one file or version 1's two."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            files = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
            for group in (Path(path), *Path(path).parents):
                folder = root / "sys/fs/cgroup" / controllers / group.relative_to("/")
                with suppress(OSError, ValueError):  # no limit is "max", or -1
                    words = " ".join((folder / file).read_text() for file in files).split()
                    quota, period = map(int, words)
                    if quota > 0:
                        yield quota / period
