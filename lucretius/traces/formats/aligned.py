"""The "aligned CSV" of the Lucretius authors' tools and of VESTA."""

import logging

import pandas as pd

from lucretius.traces import provenance
from lucretius.traces.events import EVENTS, column_of
from lucretius.traces.header import folded
from lucretius.traces.sheet import Sheet

MARKS = ("benchmark", "iteration", "ts")
FEATURES = EVENTS
_MOST_WATTS = 100_000
log = logging.getLogger(__name__)


def recognises(sheet: Sheet) -> bool:
    names = _names(sheet)
    return all(mark in names for mark in MARKS) and any(e.lower() in names for e in EVENTS)


def convert(sheet: Sheet) -> None:
    """The 23 events, without raw probe counts or the power of single components."""
    names = _names(sheet)
    trace = pd.DataFrame(
        {
            "workload": sheet.text(names["benchmark"]),
            "iteration": sheet.numbers(names["iteration"]),
            "timestamp": sheet.numbers(names["ts"]),
            "duration": 1.0,
        }
    )
    for event in EVENTS:  # an event that did not fire is left blank
        name = names.get(event.lower())
        trace[event] = sheet.numbers(name).fillna(0) if name else 0.0
    if absent := [event for event in EVENTS if event.lower() not in names]:
        log.warning("%s: took these events as never fired: %s.", sheet.name, ", ".join(absent))
    for name in sorted({*provenance.COLUMNS} & {*names}):
        trace[name] = sheet.text(names[name])
    if "power" in names:
        trace.insert(4, "power", sheet.numbers("power"))
        junk = ~trace["power"].between(0, _MOST_WATTS, "right")
        if junk.any():
            log.warning("%s: dropped %d rows with impossible power.", sheet.name, junk.sum())
        trace = trace[~junk]
    sheet.cells = trace


def _names(sheet: Sheet) -> dict[str, str]:
    return {column_of(folded(name)): name for name in sheet.cells.columns}
