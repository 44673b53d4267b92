"""Remakes the demo's recordings: `python experiments/record_demo.py [GC-JDK ...]`.

Needs root, JDK 17 and JDK 25. Each of the eight takes two minutes.
"""

import sys

import pandas as pd
import yaml

from lucretius.collection import demo
from lucretius.collection.workloads.recipes import BUNDLED
from lucretius.commands.launch import ROOT
from lucretius.commands.live import live_source
from lucretius.commands.settings.collection import Collection, Workloads
from lucretius.commands.settings.metering import Metering
from lucretius.commands.settings.platform import Gc, Jdk, Machine
from lucretius.traces import provenance
from lucretius.traces.writing import write_table

ITERATIONS, INTERVAL = 40, 0.05
ONE_PLUS_LOAD = {"idle": 1.0, "peak": 2, "curve": 1, "wake": 0, "noise": 0}


def record(gc: str, jdk: int) -> None:
    settings = Collection(
        machine=Machine(profile=ONE_PLUS_LOAD),
        gc=Gc(gc, **yaml.safe_load((ROOT / f"conf/gc/{gc}.yaml").read_text())),
        jdk=Jdk(version=jdk),
        meter=Metering("simulated"),
        workloads=Workloads(bundled=BUNDLED),
        interval=INTERVAL,
    )
    with live_source(settings) as source:
        rounds = [source.run_iteration(name).rows for _ in range(ITERATIONS) for name in BUNDLED]
        trace = pd.concat(rounds).drop(columns=list(provenance.COLUMNS))
        trace["timestamp"] -= trace["timestamp"].min()
        trace["load"] = trace.pop("power") - 1
        trace = trace.sort_values(["workload", "timestamp"])
        small = trace.astype(dict.fromkeys(trace.select_dtypes(float), "float32"))
        write_table(small, demo.recording(gc, jdk))


if __name__ == "__main__":
    for name in sys.argv[1:] or [f"{gc}-{jdk}" for jdk in demo.JDKS for gc in demo.GCS]:
        print(f"Recording {name}", flush=True)
        collector, _, version = name.partition("-")
        record(collector, int(version))
