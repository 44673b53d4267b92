import os
import threading
import time

import pytest

from lucretius.collection.workloads.steady import hold, usable_cpus
from lucretius.errors import LucretiusError


@pytest.mark.parametrize("load", [0, 0.02])
def test_a_load_takes_its_share_of_the_time_and_ends_with_the_block(load):
    """A busy machine can give less than was asked for, but even it has 2% to spare."""
    threads = set(threading.enumerate())
    with hold(load):
        began, before = time.monotonic(), time.process_time()
        time.sleep(1)
        share = (time.process_time() - before) / (time.monotonic() - began) / usable_cpus()
    assert share == pytest.approx(load, abs=0.012)
    assert set(threading.enumerate()) <= threads


def test_a_percentage_is_refused():
    with pytest.raises(LucretiusError, match="from 0 to 1"), hold(50):
        pass


@pytest.mark.parametrize(
    ("cgroup", "files", "cpus"),
    [
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "50000 100000"}, 0.5),
        ("0::/a", {"a/cpu.max": "max 100000"}, None),
        ("3:cpu:/docker/1", {"cpu/cpu.cfs_quota_us": 25000, "cpu/cpu.cfs_period_us": 100000}, 0.25),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000}, None),
    ],
)
def test_a_containers_quota_bounds_the_cpus(write, tmp_path, cgroup, files, cpus):
    write("proc/self/cgroup", cgroup)
    for name, value in files.items():
        write(f"sys/fs/cgroup/{name}", value)
    assert usable_cpus(tmp_path) == (cpus or len(os.sched_getaffinity(0)))
