"""Reading a trace from a file, as people and other tools really save them."""

import logging
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pandas as pd

from lucretius.errors import LucretiusError, require
from lucretius.traces import dates, units
from lucretius.traces.checks import gate
from lucretius.traces.checks.features import RATE, with_rate
from lucretius.traces.checks.origin import Origin
from lucretius.traces.columns import LABELS
from lucretius.traces.events import probe_of
from lucretius.traces.formats import aligned, energibridge, home_assistant, powerjoular, turbostat
from lucretius.traces.formats import meter_log as logs
from lucretius.traces.header import SYNONYMS, among
from lucretius.traces.opening import open_sheet
from lucretius.traces.sheet import Sheet

TIME_FORMATS = (*units.SECONDS, *dates.DAY_FIRST)
_FORMATS = (aligned, energibridge, home_assistant, powerjoular, turbostat)
_MARKS = tuple(chain(*(tool.MARKS for tool in _FORMATS)))
log = logging.getLogger(__name__)


def read_trace(
    path: str | Path,
    *,
    columns: Mapping[str, str] | None = None,
    features: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    meter_log: str | Path | None = None,
    timezone: str | None = None,
    unit: str | None = None,
    meter: str | None = None,
    meter_offset: float | str | None = None,
    meter_holds: bool | None = None,
    time_format: str | None = None,
    interval: float | None = None,
    keep: Sequence[str] = (),
) -> pd.DataFrame:
    """A trace from CSV or Parquet, or from a tool that `formats` knows.

    `columns` maps the file's names to ours, as in `{"Watts": "power"}`. `features` keeps only
    those named, whatever they look like, and `exclude` leaves columns out. `keep` names features,
    such as a model's, that are never left out if the file has them.

    `unit` is that of the power column, such as "mW" or "Wh", and `meter` chooses among several.
    `timezone` is that of date-times that name none: UTC if unset. `time_format` is the unit of
    timestamps, or "day_first" or "month_first". `interval` is the seconds that every row covers.

    `meter_log` is a file of time and watts that gives the rows their power. `meter_offset` is the
    seconds to add to its times, or "auto". `meter_holds` says whether it records changes only.

    Rows come by workload and time. Missing values stay missing, for training to drop and count.
    """
    require(
        time_format is None or time_format in TIME_FORMATS,
        f"There is no read.time_format={time_format}. Choose {', '.join(TIME_FORMATS)}.",
    )
    require(
        interval is None or 0 < interval < math.inf,
        f"read.interval={interval} is out of range. Give seconds above 0.",
    )
    origin = Origin(str(path), "file", keep, timezone, time_format, interval)
    unit, offset = _unit_for(Path(meter_log or path), unit), _offset(meter_offset)
    if meter_log is None:
        origin.unit, origin.meter = unit, meter
        if offset is not None or meter_holds is not None:
            origin.note("read.meter_offset and read.meter_holds apply only to read.meter_log.")
    sheet = open_sheet(Path(path), columns or {}, chain(LABELS, *SYNONYMS.values(), _MARKS))
    trace = _rows(sheet, origin, _listed(features), _listed(exclude))
    if meter_log is not None:
        require(
            "power" not in trace,
            f"{path} has power of its own. To use {meter_log} instead, add read.exclude=[power].",
        )
        require("timestamp" in trace, f"{path} has no timestamp to join {meter_log} by. Add one.")
        readings = open_sheet(Path(meter_log), columns or {}, (*logs.TIMES, *logs.WATTS, *_MARKS))
        _convert(readings)
        metered = replace(origin, name=readings.name, unit=unit, meter=meter)
        trace = logs.join(trace, sheet.zoneless, readings, metered, offset, meter_holds)
        origin.power, origin.unit, origin.joined = metered.power, unit, True
    trace = gate.admit(trace, origin)
    if "machine" not in trace:  # a model that is trained on it is then named after the file
        trace.attrs["machine"] = Path(path).stem
    return trace


def _rows(sheet: Sheet, origin: Origin, features: list[str], exclude: list[str]) -> pd.DataFrame:
    """The chosen columns, typed. Those left out are never parsed, so they may hold anything."""
    left_out = among(sheet.cells.columns, exclude)
    marks = among(left_out, _MARKS)  # by which a tool is still to be known
    sheet.cells = sheet.cells.drop(columns=[name for name in left_out if name not in marks])
    usual = _convert(sheet)
    if usual is None:
        _take_synonyms(sheet, origin, [*features, *exclude])
    names = list(sheet.cells.columns)
    for name in exclude:
        if not among([*left_out, *names], [name]):
            log.warning("%s has no column %s to exclude.", sheet.name, name)
    sheet.cells = sheet.cells.drop(columns=among(names, exclude))
    asked = [*features, *origin.features]
    counters = among(names, [f.removesuffix(RATE) for f in asked if not among(names, [f])])
    known = [*names, *(name + RATE for name in counters)]
    features = [f if among(known, [f]) else probe_of(f) for f in features]
    lacking = ", ".join(name for name in features if not among(known, [name]))
    require(not lacking, f"{sheet.name} lacks the features {lacking}. It has {', '.join(names)}.")
    require(len(sheet.cells), f"{sheet.name} has no usable rows. Check what wrote it.")
    origin.features = [name for name in among(known, asked) if name not in LABELS]
    gate.choose_rows(sheet, origin)
    if features or usual:
        wanted = features or [*(usual or ()), *sheet.own_names]
        sheet.cells = sheet.cells[among(sheet.cells.columns, [*LABELS, *counters, *asked, *wanted])]
    trace = _without_repeats(sheet.name, gate.typed_rows(sheet, origin))
    for name in among(trace.columns, counters):
        trace = with_rate(trace, name).drop(columns=[name] * (name not in origin.features))
    workloads = pd.Series(trace["workload"].dropna().unique())
    if len(alike := workloads[workloads.map(_letters).duplicated(keep=False)]):
        log.warning("%s: these are separate workloads: %s.", sheet.name, ", ".join(alike[:6]))
    return trace


def _convert(sheet: Sheet) -> Sequence[str] | None:
    """Give a known tool's columns our names, and return the features that it usually gives."""
    for tool in _FORMATS:
        if tool.recognises(sheet):
            tool.convert(sheet)
            return tuple(tool.FEATURES)
    return None


def _take_synonyms(sheet: Sheet, origin: Origin, spoken_for: list[str]) -> None:
    names = [name for name in sheet.cells.columns if not among([name], spoken_for)]
    for ours, others in SYNONYMS.items():
        found = among(names, others) or [name for name in names if units.is_with_unit(name, ours)]
        if ours not in sheet.cells and len(found) == 1:
            origin.note(f"took the column {found[0]} as {ours}.")
            sheet.rename(found[0], ours)


def _unit_for(file: Path, stated: str | None) -> str | None:
    """`mW` is for every file that is read, and `new.csv:mW` for that file alone."""
    if stated is None:
        return None
    name, _, text = stated.rpartition(":")
    unit = units.spelt(text, units.OF_POWER)
    require(unit, f"There is no read.unit={text}. Choose {', '.join(units.OF_POWER)}.")
    return unit if Path(name).name in ("", file.name) else None


def _offset(stated: float | str | None) -> float | str | None:
    if stated is None or stated == "auto":
        return stated
    with suppress(ValueError):
        if math.isfinite(seconds := float(stated)):
            return seconds
    raise LucretiusError(f"There is no read.meter_offset={stated}. Give seconds, or auto.")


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
