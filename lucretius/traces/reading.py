"""Reading a trace from a file, as people and other tools really save them."""

import logging
import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

import pandas as pd

from lucretius.errors import require
from lucretius.traces.clock import in_seconds
from lucretius.traces.formats import aligned, energibridge
from lucretius.traces.formats import meter_log as meters
from lucretius.traces.header import SYNONYMS, among
from lucretius.traces.leaks import without_leaks
from lucretius.traces.opening import open_sheet
from lucretius.traces.sheet import Sheet
from lucretius.traces.table import LABELS, as_trace, feature_names, in_order, typed

_FORMATS = (aligned, energibridge)
_EXPECTED = tuple(chain(LABELS, *SYNONYMS.values(), *(tool.MARKS for tool in _FORMATS)))
log = logging.getLogger(__name__)


def read_trace(
    path: str | Path,
    *,
    columns: Mapping[str, str] | None = None,
    features: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    meter_log: str | Path | None = None,
    timezone: str | None = None,
) -> pd.DataFrame:
    """A trace from CSV or Parquet, from EnergiBridge, or from the Lucretius authors' tools.

    `columns` maps the file's names to ours, as in `{"Watts": "power"}`. `features` keeps only
    those named, and `exclude` leaves columns out. `meter_log` is a file of time and watts that
    gives the rows their power. `timezone` is that of date-times that name none: UTC if unset.

    Rows come by workload and time. Missing values stay missing, for training to drop and count.
    """
    sheet = open_sheet(Path(path), columns or {}, _EXPECTED)
    trace = _tidy(sheet, _convert(sheet, _listed(features), _listed(exclude), timezone))
    if meter_log is not None:
        meter = open_sheet(Path(meter_log), columns or {}, (*meters.TIMES, *meters.WATTS))
        readings = meters.readings(meter, timezone)
        require(
            sheet.zoneless == meter.zoneless,
            f"The date-times in {(sheet if sheet.zoneless else meter).name} name no time zone, so "
            "the files cannot be joined. Give it, as in read.timezone=Europe/Madrid.",
        )
        trace = meters.join(trace, readings, meter.name)
    return without_leaks(trace, feature_names(trace))


def _convert(
    sheet: Sheet, features: list[str], exclude: list[str], timezone: str | None
) -> pd.DataFrame:
    """The chosen columns, typed. Those left out are never parsed, so they may hold anything."""
    for tool in _FORMATS:
        if tool.recognises(sheet):
            rows = tool.convert(sheet)
            return rows[_chosen(sheet.name, list(rows), features or list(tool.FEATURES), exclude)]
    for ours, others in SYNONYMS.items():
        found = set(among(sheet.cells, others)) - set(among(sheet.cells, features + exclude))
        if ours not in sheet.cells and len(found) == 1:
            log.warning("%s: took the column %s as %s.", sheet.name, *found, ours)
            sheet.cells = sheet.cells.rename(columns=dict.fromkeys(found, ours))
    sheet.cells = sheet.cells[_chosen(sheet.name, list(sheet.cells), features, exclude)]
    asked = [name for name in among(sheet.cells, features) if name not in LABELS]
    return typed(sheet, timezone).assign(**{name: sheet.numbers(name) for name in asked})


def _chosen(file: str, names: list[str], features: list[str], exclude: list[str]) -> list[str]:
    lacking = ", ".join(name for name in features if not among(names, [name]))
    require(not lacking, f"{file} lacks the features {lacking}. It has {', '.join(names)}.")
    for name in exclude:
        if not among(names, [name]):
            log.warning("%s has no column %s to exclude.", file, name)
    kept = among(names, [*LABELS, *features]) if features else names
    return [name for name in kept if not among([name], exclude)]


def _tidy(sheet: Sheet, rows: pd.DataFrame) -> pd.DataFrame:
    sheet.cells = pd.DataFrame()  # as large as the file, and no longer needed
    require(len(rows), f"{sheet.name} has no usable rows. Check what wrote it.")
    if "timestamp" in rows:
        rows = rows.assign(timestamp=in_seconds(sheet, rows))
    trace = in_order(as_trace(rows))
    names = pd.Series(trace["workload"].dropna().unique())
    alike = names[names.map(_letters).duplicated(keep=False)]
    if len(alike):
        log.warning("%s: these are separate workloads: %s.", sheet.name, ", ".join(alike[:6]))
    return _without_repeats(sheet.name, trace)


def _without_repeats(file: str, trace: pd.DataFrame) -> pd.DataFrame:
    if "timestamp" not in trace:
        return trace
    same_time = trace["timestamp"].diff().eq(0)
    repeated = trace[same_time | same_time.shift(-1, fill_value=False)].duplicated()
    if not repeated.any():
        return trace
    log.warning("%s: dropped %d rows that repeat another exactly.", file, repeated.sum())
    return trace.drop(repeated.index[repeated]).reset_index(drop=True)


def _letters(name: str) -> str:
    return re.sub(r"[\s.]", "", unicodedata.normalize("NFKC", name).casefold())


def _listed(names: Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else [] if names is None else list(names)
