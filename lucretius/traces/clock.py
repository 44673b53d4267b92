"""Timestamps that are numbers, but not seconds or not fine enough."""

import logging

import numpy as np
import pandas as pd

from lucretius.errors import require
from lucretius.traces.sheet import Sheet
from lucretius.traces.table import steps

_PER_SECOND = {"milliseconds": 1e3, "microseconds": 1e6, "nanoseconds": 1e9}
_RECENT = (1e9, 4e9)  # 2001 to 2096, in seconds since 1970
_SPREADSHEET_DAYS = (36_526, 73_051)  # 2000 to 2100, in days since 1900
_PACKED_DATES = (2.0e13, 2.1e13)  # such as 20250131143000
log = logging.getLogger(__name__)


def in_seconds(sheet: Sheet, rows: pd.DataFrame) -> pd.Series:
    """The timestamps in seconds. Without `duration` they give it, so doubtful ones are refused."""
    times = rows["timestamp"]
    remedy = "Write seconds since 1970, or date-times with their seconds."
    if "duration" not in rows:
        require(
            np.sum(steps(rows) == 0) <= len(rows) / 2,
            f"{sheet.name}: most rows share their timestamp with another. {remedy}",
        )
        days = times.between(*_SPREADSHEET_DAYS).all()
        require(
            not (days and times.sort_values().diff().median() < 0.05),
            f"{sheet.name}: the timestamps look like a spreadsheet's day numbers. {remedy}",
        )
    usual = times.median()
    require(
        not _PACKED_DATES[0] <= usual <= _PACKED_DATES[1],
        f"{sheet.name}: the timestamps look like dates without their dashes. {remedy}",
    )
    for unit, count in _PER_SECOND.items():
        if _RECENT[0] <= usual / count <= _RECENT[1]:
            log.warning("%s: took the timestamps as %s since 1970.", sheet.name, unit)
            return times / count
    return times
