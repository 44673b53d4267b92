"""Wall power with OS and hardware counters, on five servers that run CloudSuite."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd

from lucretius.errors import require
from lucretius.traces.datasets.download import Upstream
from lucretius.traces.provenance import Provenance
from lucretius.traces.table import as_trace

CREDIT = (
    "Measured by Mauro Canuto, Raimon Bosch, Mario Macias and Jordi Guitart, "
    '"A methodology for full-system power modeling in heterogeneous data centers", UCC 2016. '
    "github.com/maurocanuto/power-modelling, Apache-2.0."
)
UPSTREAM = Upstream(
    "maurocanuto/power-modelling",
    "563553a89a9e3ac78f63c303c025ddbfd389cbe1",
    lambda content: hashlib.sha256(content).hexdigest(),
)
_FOLDERS = {
    "opteron-6140": "AMD Opteron 6140",
    "opteron-6234": "AMD Opteron 6234",
    "xeon-e5-2640": "INTEL Xeon  E5-2640 RenewIT",
    "xeon-e5-2650": "INTEL Xeon E5-2650",
    "xeon-x5650": "INTEL Xeon X5650",
}
MACHINES = tuple(_FOLDERS)

# The counters that all five servers have, by the prefix that each gets.
_COUNTERS = (
    ("", "cpu_user cpu_system cpu_wio cpu_idle contexts interrupts"),
    ("", "mem_free mem_cached mem_buffers page_in page_out"),
    ("disk_", "bytes_read bytes_written reads writes"),
    ("net_", "bytes_in bytes_out pkts_in pkts_out"),
    ("", "instructions cpu-cycles cpu-migrations branches branch-misses"),
    ("", "L1-icache-load-misses L1-dcache-load-misses LLC-loads LLC-load-misses LLC-stores"),
)
_FEATURES = {
    name: prefix + name.lower().replace("-", "_")
    for prefix, names in _COUNTERS
    for name in names.split()
}
_WORKLOADS = {"Disk": "micro_disk", "Network": "micro_network"}


def load(machine: str, cache: Path | None = None, url: str | None = None) -> pd.DataFrame:
    """One server's trace. Files that the cache lacks are downloaded."""
    require(
        machine in MACHINES, f"cloudsuite has no machine {machine!r}. Choose {', '.join(MACHINES)}."
    )
    files = UPSTREAM.fetch(checksums(machine), cache, url)
    trace = pd.concat(map(_tidy, files)).sort_values(["workload", "timestamp"])
    trace = trace.drop_duplicates("timestamp")
    return Provenance(scope="wall", machine=machine).stamp(as_trace(trace))


def checksums(machine: str) -> dict[str, str]:
    """By upstream path. The Opteron 6140's web_serving.csv is absent: it is the X5650's."""
    lines = Path(__file__).with_suffix(".sha256").read_text().splitlines()
    pairs = (line.split(maxsplit=1) for line in lines)
    return {name: sha for sha, name in pairs if name.split("/")[1] == _FOLDERS[machine]}


def _tidy(file: Path) -> pd.DataFrame:
    rows = pd.read_csv(file, usecols=["timestamp", "powerWatts", "Core_0", *_FEATURES])
    rows = rows.dropna(subset="Core_0")  # rows without it are from an older campaign
    labels = {
        "workload": _WORKLOADS.get(file.stem, file.stem),
        "iteration": 1,
        "timestamp": rows["timestamp"].astype(float),
        "power": rows["powerWatts"].astype(float),
    }
    features = rows[list(_FEATURES)].rename(columns=_FEATURES).astype(float)
    return pd.DataFrame(labels).join(_five_digits(features))


def _five_digits(values: pd.DataFrame) -> pd.DataFrame:
    places = 4 - values.abs().replace(0, 1).apply(np.log10).apply(np.floor)
    up, down = 10 ** places.clip(lower=0), 10 ** (-places).clip(lower=0)  # both exact
    return (values * 10**places).round() / up * down
