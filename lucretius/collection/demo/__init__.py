"""The embedded recordings: real JVM events, paired on request with simulated watts."""

import random
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from lucretius.collection.meters.simulated import Profile, Simulated
from lucretius.errors import require
from lucretius.traces.provenance import SIMULATED, Provenance

FOLDER = Path(__file__).parent
GCS, JDKS = ("g1", "parallel", "serial", "zgc"), (17, 25)


def recording(gc: str, jdk: int) -> Path:
    return FOLDER / f"{gc}-{jdk}.parquet"


def demo_trace(
    machine_name: str,
    profile: Mapping[str, float],
    gc_name: str,
    jdk_version: int | None,
    seed: int,
    with_load: bool = False,
) -> pd.DataFrame:
    """The recording under that GC and JDK, with the watts that its load gives on the profile.

    The load gives those watts away, so it is a feature, `cpu_usage`, only on request.
    """
    jdk = jdk_version or JDKS[0]
    require(
        gc_name in GCS and jdk in JDKS,
        f"The demo has no recording of {gc_name} on JDK {jdk}. Choose among gc={','.join(GCS)} and "
        f"jdk={','.join(map(str, JDKS))}, or collect live with machine=local.",
    )
    require(
        profile,
        f"Machine {machine_name} has no trace, and no profile for simulated watts. "
        "Add one to its YAML file, or collect live with machine=local.",
    )
    trace = pd.read_parquet(recording(gc_name, jdk))
    trace = trace.astype(dict.fromkeys(trace.select_dtypes("float32"), float))
    machine, rng = Profile.of(profile), random.Random(f"{machine_name} {gc_name} {jdk} {seed}")
    trace.insert(4, "power", [machine.watts(load, rng) for load in trace["load"]])
    trace = trace.rename(columns={"load": "cpu_usage"}) if with_load else trace.drop(columns="load")
    watts = (SIMULATED, Simulated.name, Simulated.scope)
    return Provenance(*watts, machine_name, gc_name, str(jdk)).stamp(trace)
