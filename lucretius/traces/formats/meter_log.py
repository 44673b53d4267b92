"""A wall meter's or a PDU's own log of time and watts, joined to a trace of features."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.integrate import cumulative_trapezoid

from lucretius.errors import require
from lucretius.traces.clock import in_seconds
from lucretius.traces.header import SYNONYMS, among
from lucretius.traces.provenance import Provenance
from lucretius.traces.sheet import Sheet
from lucretius.traces.table import typed

TIMES = ("timestamp", *SYNONYMS["timestamp"], "t", "date")
WATTS = ("power", *SYNONYMS["power"], "p", "w")
_OF_THE_METER = ["power_source", "meter", "scope"]
_GAP = 5  # usual steps without a reading, across which no power is made up
log = logging.getLogger(__name__)


def readings(sheet: Sheet, timezone: str | None) -> pd.DataFrame:
    """The log's `timestamp` and `power`, and what it says of its meter."""
    names = {_column(sheet, TIMES): "timestamp", _column(sheet, WATTS): "power"}
    sheet.cells = sheet.cells[[*names, *among(sheet.cells, _OF_THE_METER)]].rename(columns=names)
    rows = typed(sheet, timezone)
    rows["timestamp"] = in_seconds(sheet, rows)
    usable = np.isfinite(rows["timestamp"]) & rows["power"].between(0, np.inf, "neither")
    if not usable.all():
        log.warning("%s: dropped %d readings with no time or watts.", sheet.name, sum(~usable))
    require(
        rows["timestamp"][usable].nunique() > 1,
        f"{sheet.name} has under two readings above 0 W. Check the meter.",
    )
    rows = rows[usable].drop_duplicates()
    require(
        rows["timestamp"].duplicated(keep=False).mean() < 0.5,
        f"{sheet.name} has many readings at the same time. Keep one outlet's, with exact times.",
    )
    return rows if "meter" in rows else rows.assign(meter=Path(sheet.name).name)


def join(trace: pd.DataFrame, meter: pd.DataFrame, name: str) -> pd.DataFrame:
    """Each row gets the mean, over its interval, of the line through the meter's readings."""
    require(
        "power" not in trace,
        f"The trace has power of its own. To use {name} instead, add read.exclude=[power].",
    )
    require("timestamp" in trace, f"The trace has no timestamp by which to join {name}. Add one.")
    curve = meter.groupby("timestamp")["power"].mean()
    times, watts = curve.index.to_numpy(), curve.to_numpy()
    end, duration = trace["timestamp"].to_numpy(), trace["duration"].to_numpy()
    start = end - duration
    step = np.median(np.diff(times))
    gaps = np.r_[0, np.cumsum(np.diff(times) > _GAP * step)]
    covered = (duration > 0) & (start >= times[0]) & (end <= times[-1])
    covered &= np.interp(start, times, gaps) == np.interp(end, times, gaps)
    require(
        covered.any(),
        f"{name} ({_span(times)}) covers no row of the trace ({_span(end)}). "
        "Check both clocks, and read.timezone.",
    )
    if not covered.all():
        log.warning("%s does not cover %d of %d rows.", name, np.sum(~covered), len(trace))
    if step > 2 * np.median(duration[covered]):
        log.warning("%s reads every %g s, so it cannot follow single rows.", name, step)
    joules = _energy_until(end, times, watts) - _energy_until(start, times, watts)
    power = joules / np.where(covered, duration, np.nan)
    trace = trace.drop(columns=_OF_THE_METER, errors="ignore").assign(power=power)
    return Provenance.of(meter).stamp(trace)


def _column(sheet: Sheet, names: tuple[str, ...]) -> str:
    found = among(sheet.cells, names[:1]) or among(sheet.cells, names)
    require(
        len(found) == 1,
        f"{sheet.name} needs one {names[0]} column, and has {', '.join(sheet.cells)}. "
        f"Name it with +read.columns.NAME={names[0]}.",
    )
    return found[0]


def _energy_until(
    moments: NDArray[np.float64], times: NDArray[np.float64], watts: NDArray[np.float64]
) -> NDArray[np.float64]:
    last = np.maximum(np.searchsorted(times, moments, "right") - 1, 0)
    since = (moments - times[last]) * (watts[last] + np.interp(moments, times, watts)) / 2
    return np.asarray(cumulative_trapezoid(watts, times, initial=0)[last] + since)


def _span(seconds: NDArray[np.float64]) -> str:
    return f"{np.nanmin(seconds):.0f} to {np.nanmax(seconds):.0f} s"
