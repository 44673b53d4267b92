"""Recording the user's own command, which keeps its streams and its terminal."""

import os
import signal
import subprocess
from dataclasses import replace
from functools import partial

import pandas as pd

from lucretius.collection.live import Bench
from lucretius.collection.sampling import Sampler
from lucretius.collection.workloads.recipes import Recipe
from lucretius.collection.workloads.running import has_ended
from lucretius.errors import require

GRACE = 10  # seconds that the command has to stop by itself


def record_command(
    bench: Bench, recipe: Recipe, workload: str, iterations: int
) -> tuple[pd.DataFrame, int]:
    """The trace and the last exit status. Ctrl-C or SIGTERM ends the recording, as for a server.

    Each row is stored at once. Those of a run that was killed stay, as an iteration of their own.
    """
    records, status = bench.journal.records, 0
    with bench.open_sensors() as sensors:
        sampler = Sampler(sensors, bench.meter, bench.interval)
        while not status and sum(record["last"] for record in records) < iterations:
            status = _run(bench, sampler, recipe, records[-1]["iteration"] + 1 if records else 1)
    require(records, "The command was stopped before its first row. Let it run for longer.")
    seen = {
        part: "+".join(sorted(values))
        for part in ("gc", "jdk")
        if (values := {value for record in records for value in record[part] if value})
    }
    bench = replace(bench, provenance=replace(bench.provenance, **seen))
    return bench.table([record | {"workload": workload} for record in records]), status


def _run(bench: Bench, sampler: Sampler, recipe: Recipe, iteration: int) -> int:
    bench.journal.reserve()
    environment = {**os.environ, **recipe.environment, **bench.reaper.mark(0)}
    process = sampler.sensors.launch(recipe.argv, ready=sampler.start, env=environment)
    bench.reaper.adopt(process.pid)
    try:
        for row in sampler.rows(partial(has_ended, process)):
            jvms = sampler.sensors.jvms
            platform = {"gc": [jvm.gc for jvm in jvms], "jdk": [jvm.jdk for jvm in jvms]}
            last = process.returncode is not None
            bench.journal.append({"iteration": iteration, "last": last, "rows": [row]} | platform)
    except (KeyboardInterrupt, SystemExit) as stop:
        _stop(process)
        return 128 + (signal.SIGINT if isinstance(stop, KeyboardInterrupt) else signal.SIGTERM)
    return process.returncode if process.returncode >= 0 else 128 - process.returncode


def _stop(process: "subprocess.Popen[bytes]") -> None:
    process.terminate()
    has_ended(process, GRACE)
