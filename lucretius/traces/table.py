"""The trace's columns, and what stands in for those that are absent."""

import hashlib
import logging

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_any_real_numeric_dtype

from lucretius.errors import LucretiusError, require
from lucretius.traces import provenance
from lucretius.traces.events import EVENT_COLUMNS
from lucretius.traces.leaks import without_leaks
from lucretius.traces.sheet import TEXT, Sheet

LABELS = ("workload", "iteration", "timestamp", "duration", "power", *provenance.COLUMNS)
ITERATION = ["workload", "iteration"]
BLOCK_ROWS = 15
_LARGEST = float(np.finfo(np.float32).max)  # trees hold their features in single precision
log = logging.getLogger(__name__)


def feature_names(trace: pd.DataFrame) -> list[str]:
    numbers = trace.select_dtypes("number", exclude=["timedelta", "complex"])
    return [name for name in numbers if name not in LABELS]


def typed(sheet: Sheet, timezone: str | None = None) -> pd.DataFrame:
    """Each column as the type that it has in a trace."""
    columns = {}
    for name, cells in sheet.cells.items():
        if name == "gc" and cells.notna().any() and sheet.holds_numbers(name):  # not a collector
            columns[EVENT_COLUMNS[name]] = sheet.numbers(name)
        elif name in TEXT:
            columns[name] = sheet.text(name)
        elif name == "timestamp":
            columns[name] = sheet.seconds(name, timezone)
        elif name == "duration" and cells.dtype.kind == "m":
            columns[name] = cells.dt.total_seconds()
        elif name in LABELS or sheet.holds_numbers(name):
            columns[name] = sheet.numbers(name)
        else:
            columns[name] = sheet.text(name) if sheet.separator else cells
    trace = pd.DataFrame(columns, sheet.cells.index, copy=False)
    if "iteration" in trace:
        number = trace["iteration"]
        whole = number.isna() | (number % 1 == 0) & (number.abs() < 2**53)
        sheet.refuse(~whole, "iteration", "is not a whole number. Number the repeats 1, 2, 3.")
    return trace


def as_frame(given: object) -> pd.DataFrame:
    """What a caller gave as a trace. A `gc` of numbers is the event, as it is in a file."""
    if not isinstance(given, pd.DataFrame):
        raise LucretiusError(
            f"A trace is a DataFrame, not a {type(given).__name__}. read_trace reads files."
        )
    counted = "gc" in given and is_any_real_numeric_dtype(given["gc"]) and given["gc"].notna().any()
    return given.rename(columns={"gc": EVENT_COLUMNS["gc"]}) if counted else given


def as_trace(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy with `workload`, `iteration` and `duration` filled in. Rows keep their order."""
    trace = frame.reset_index(drop=True)
    for name in LABELS:
        if name in trace and not trace[name].count():
            del trace[name]
    trace["workload"] = trace["workload"].astype(str) if "workload" in trace else "workload"
    if "iteration" not in trace:
        trace["iteration"] = 1
    elif trace["iteration"].dtype == float and not trace["iteration"].hasnans:
        trace["iteration"] = trace["iteration"].astype(int)
    if "duration" not in trace:
        trace["duration"] = _usual_step(trace)
    return trace


def in_order(trace: pd.DataFrame) -> pd.DataFrame:
    """By workload and time, however the rows came. Without times, their order is all there is."""
    if "timestamp" not in trace:
        return trace
    keys = _sort_keys(trace)
    order = np.lexsort(keys)
    if np.all([np.diff(key[order]) == 0 for key in keys], axis=0).any():  # rows that share a time
        contents = pd.util.hash_pandas_object(trace[sorted(trace)], index=False)
        order = np.lexsort([contents.to_numpy(), *keys])
    return trace if (np.diff(order) == 1).all() else trace.take(order).reset_index(drop=True)


def training_rows(frame: pd.DataFrame, block_rows: int = BLOCK_ROWS) -> pd.DataFrame:
    """The rows that a model can learn from, in order and cut into iterations.

    Where a workload has just one iteration, runs of `block_rows` rows stand in for iterations.
    What is left out is reported.
    """
    trace = in_order(as_trace(typed(Sheet("The trace", _checked(as_frame(frame))))))
    require(
        "power" in trace,
        "The trace has no power. Record it with a meter, join one with read.meter_log=FILE, "
        "or name its column with +read.columns.NAME=power.",
    )
    trace = as_trace(_usable_rows(_usable_columns(trace)))
    workloads = trace.groupby("workload")
    unrepeated = workloads["iteration"].transform("nunique") == 1
    blocks = workloads.cumcount() // block_rows + 1
    return trace.assign(iteration=trace["iteration"].mask(unrepeated, blocks))


def digest(trace: pd.DataFrame) -> str:
    """A fingerprint of every cell and column name."""
    cells = pd.util.hash_pandas_object(trace, index=False).to_numpy().tobytes()
    return hashlib.sha256(repr(list(trace)).encode() + cells).hexdigest()[:16]


def steps(trace: pd.DataFrame) -> NDArray[np.float64]:
    """The time from each row to the next of the same machine, workload and iteration."""
    keys = np.array(_sort_keys(trace))
    changes = np.diff(keys[:, np.lexsort(keys)])
    return np.asarray(changes[0, ~changes[1:].any(axis=0)])


def _sort_keys(trace: pd.DataFrame) -> list[NDArray[np.float64]]:
    """For `np.lexsort`, which sorts by the last key first."""
    runs = [name for name in ("iteration", "workload", "machine") if name in trace]
    codes = [pd.factorize(trace[name], sort=True)[0] for name in runs]
    return [trace["timestamp"].to_numpy(float), *codes]


def _usual_step(trace: pd.DataFrame) -> float:
    if "timestamp" not in trace:
        return 1.0
    trace = trace.assign(timestamp=Sheet("The trace", trace).seconds("timestamp"))
    for rows in (trace, trace[["timestamp"]]):  # the second, where each iteration is one row
        if ((seconds := steps(rows)) > 0).any():
            return round(float(np.median(seconds[seconds > 0])), 6)
    return 1.0


def _checked(frame: pd.DataFrame) -> pd.DataFrame:
    require(len(frame), "The trace has no rows. Check how it was made or filtered.")
    for name, repeated in zip(frame, frame.columns.duplicated(), strict=True):
        require(isinstance(name, str), f"The trace's column {name!r} needs a name that is text.")
        require(not repeated, f"The trace has two columns called {name}. Rename or drop one.")
    timed = frame.index.name == "timestamp" and "timestamp" not in frame
    return frame.reset_index(drop=not timed)


def _usable_columns(trace: pd.DataFrame) -> pd.DataFrame:
    features = feature_names(trace)
    text = [name for name in trace if name not in (*LABELS, *features)]
    empty = [name for name in features if not np.isfinite(trace[name].to_numpy()).any()]
    for names, reason in ((text, "do not hold numbers"), (empty, "are empty")):
        if names:
            log.warning("Left out the columns that %s: %s.", reason, ", ".join(names))
    if text and trace["workload"].nunique() == 1:
        log.warning("If one names the workload, say so: +read.columns.%s=workload", text[0])
    trace = trace.drop(columns=text + empty)
    trace = without_leaks(trace, feature_names(trace))
    require(
        feature_names(trace),
        "The trace has no feature. Add a number column besides power and time.",
    )
    return trace


def _usable_rows(trace: pd.DataFrame) -> pd.DataFrame:
    needed = [name for name in ("iteration", "timestamp", *feature_names(trace)) if name in trace]
    checks = {
        "no power above 0": trace["power"].between(0, _LARGEST, "neither"),
        "no duration above 0": trace["duration"].between(0, _LARGEST, "neither"),
        "no workload": trace["workload"].notna(),
    } | {f"missing or infinite {name}": abs(trace[name].to_numpy()) < _LARGEST for name in needed}
    usable = np.all(list(checks.values()), axis=0)
    if usable.all():
        return trace
    counts = pd.Series({fault: np.sum(~passed) for fault, passed in checks.items()})
    worst = counts[counts > 0].nlargest(5)
    reasons = ", ".join(f"{count:,} with {fault}" for fault, count in worst.items())
    require(usable.any(), f"No row can be used: {reasons}. Mend or exclude those columns.")
    log.warning("Dropped %s of %s rows: %s.", f"{np.sum(~usable):,}", f"{len(trace):,}", reasons)
    return trace[usable]
