"""The trace's columns, and what stands in for those that are absent."""

import hashlib

import pandas as pd

from lucretius.errors import require
from lucretius.traces import provenance

LABELS = ("workload", "iteration", "timestamp", "duration", "power", *provenance.COLUMNS)
ITERATION = ["workload", "iteration"]
BLOCK_ROWS = 15


def feature_names(trace: pd.DataFrame) -> list[str]:
    return [name for name in trace.select_dtypes("number") if name not in LABELS]


def as_trace(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy with `workload`, `iteration` and `duration` filled in. Rows keep their order."""
    trace = frame.reset_index(drop=True)
    trace["workload"] = trace["workload"].astype(str) if "workload" in trace else "workload"
    if "iteration" not in trace:
        trace["iteration"] = 1
    if "duration" not in trace:
        trace["duration"] = _usual_step(trace)
    return trace


def training_rows(frame: pd.DataFrame, block_rows: int = BLOCK_ROWS) -> pd.DataFrame:
    """The rows that a model can learn from, cut into iterations.

    Where a workload has just one iteration, runs of `block_rows` rows stand in for iterations.
    """
    require("power" in frame, "The trace has no power column. Record it with a meter.")
    trace = as_trace(frame)
    features = feature_names(trace)
    require(features, "The trace has no feature. Add a number column besides power and time.")
    trace = trace[trace["power"].gt(0) & trace[features].notna().all(axis=1)]
    require(len(trace), "No row has power above 0 and every feature. Check the trace's columns.")
    workloads = trace.groupby("workload")
    unrepeated = workloads["iteration"].transform("nunique") == 1
    blocks = workloads.cumcount() // block_rows + 1
    return trace.assign(iteration=trace["iteration"].mask(unrepeated, blocks)).reset_index(
        drop=True
    )


def digest(trace: pd.DataFrame) -> str:
    """A fingerprint of every cell and column name."""
    cells = pd.util.hash_pandas_object(trace, index=False).to_numpy().tobytes()
    return hashlib.sha256(repr(list(trace)).encode() + cells).hexdigest()[:16]


def _usual_step(trace: pd.DataFrame) -> float:
    if "timestamp" not in trace:
        return 1.0
    steps = trace.sort_values("timestamp").groupby("workload")["timestamp"].diff()
    return float(steps[steps > 0].median()) if (steps > 0).any() else 1.0
