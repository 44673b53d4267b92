"""Recording the user's own command, which keeps its streams and its terminal, or a running JVM.

Each row is stored at once. Those of a run that was killed stay, as an iteration of their own.
"""

import logging
import math
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import pandas as pd
import psutil

from lucretius.collection.live import Instruments
from lucretius.collection.sampling import Sampler
from lucretius.collection.workloads.recipes import Recipe
from lucretius.collection.workloads.running import ending, has_ended
from lucretius.errors import require

GRACE = 10  # seconds that the command has to stop by itself
GLANCE = 0.1  # seconds between looks at whether a process that is not our child has ended


def record_command(
    instruments: Instruments, recipe: Recipe, workload: str, iterations: int
) -> tuple[pd.DataFrame, int]:
    """The trace and the last exit status. Ctrl-C or SIGTERM ends the recording, as for a server."""
    status = 0
    with instruments.open_sensors() as sensors:
        sampler = Sampler(sensors, instruments.meter, instruments.interval)
        while (
            not status
            and sum(record["last"] for record in instruments.journal.records) < iterations
        ):
            status = _run(instruments, sampler, recipe)
    return _trace(instruments, workload), status


def record_process(
    instruments: Instruments, pid: int, workload: str | None, seconds: float | None
) -> pd.DataFrame:
    """Until it ends, for `seconds`, or until Ctrl-C or SIGTERM. The process is left as it is."""
    with instruments.open_sensors() as sensors, suppress(KeyboardInterrupt, SystemExit):
        sensors.follow(pid)
        sampler = Sampler(sensors, instruments.meter, instruments.interval)
        sampler.start()
        deadline = time.monotonic() + (seconds or math.inf)
        _store(instruments, sampler, partial(_is_over, pid, deadline))
    names = {name for record in instruments.journal.records for name in record["name"] if name}
    return _trace(instruments, workload or "+".join(sorted(names)) or str(pid))


def _run(instruments: Instruments, sampler: Sampler, recipe: Recipe) -> int:
    environment = {**os.environ, **recipe.environment, **instruments.reaper.mark(0)}
    process = sampler.sensors.launch(recipe.argv, ready=sampler.start, env=environment)
    instruments.reaper.adopt(process.pid)
    try:
        _store(instruments, sampler, ending(process).wait)
    except (KeyboardInterrupt, SystemExit) as stop:
        process.terminate()
        has_ended(process, GRACE)
        return 128 + (signal.SIGINT if isinstance(stop, KeyboardInterrupt) else signal.SIGTERM)
    status = process.wait()
    return status if status >= 0 else 128 - status


def _store(instruments: Instruments, sampler: Sampler, until: Callable[[float], bool]) -> None:
    journal, last = instruments.journal, False

    def ended(seconds: float) -> bool:
        nonlocal last
        last = until(seconds)
        return last

    iteration = journal.records[-1]["iteration"] + 1 if journal.records else 1
    for row in sampler.rows(ended):
        jvms = sampler.sensors.jvms
        seen = {part: [getattr(jvm, part) for jvm in jvms] for part in ("name", "gc", "jdk")}
        journal.append({"iteration": iteration, "last": last, "rows": [row]} | seen)


def _is_over(pid: int, deadline: float, seconds: float) -> bool:
    due = min(time.monotonic() + seconds, deadline)
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        while process.status() != psutil.STATUS_ZOMBIE:
            if (left := due - time.monotonic()) <= 0:
                return due == deadline
            time.sleep(min(left, GLANCE))
    return True


def _trace(instruments: Instruments, workload: str) -> pd.DataFrame:
    """Labelled with the GC and JDK that the JVMs themselves report."""
    records = instruments.journal.records
    require(records, "The recording was stopped before its first row. Let it run for longer.")
    if not any(record["name"] for record in records):
        logging.getLogger(__name__).warning("No JVM was seen, so only OS features say anything.")
    seen = {
        part: "+".join(sorted(values))
        for part in ("gc", "jdk")
        if (values := {value for record in records for value in record[part] if value})
    }
    instruments = replace(instruments, provenance=replace(instruments.provenance, **seen))
    return instruments.table([record | {"workload": workload} for record in records])
