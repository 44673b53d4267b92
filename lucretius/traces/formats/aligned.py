"""The "aligned CSV" of the Lucretius authors' tools and of VESTA."""

import logging

import pandas as pd

from lucretius.traces import provenance
from lucretius.traces.events import EVENT_COLUMNS
from lucretius.traces.header import among, folded
from lucretius.traces.sheet import Sheet

MARKS = ("benchmark", "iteration", "ts")
FEATURES = tuple(EVENT_COLUMNS.values())
_MOST_WATTS = 100_000
log = logging.getLogger(__name__)


def recognises(sheet: Sheet) -> bool:
    return len(among(sheet.cells, MARKS)) == len(MARKS) and bool(among(sheet.cells, EVENT_COLUMNS))


def convert(sheet: Sheet) -> pd.DataFrame:
    """The 23 events, without raw probe counts or the power of single components."""
    names = {folded(name): name for name in sheet.cells}
    trace = pd.DataFrame(
        {
            "workload": sheet.text(names["benchmark"]),
            "iteration": sheet.numbers(names["iteration"]),
            "timestamp": sheet.numbers(names["ts"]),
            "duration": 1.0,
        }
    )
    for event, feature in EVENT_COLUMNS.items():  # an event that did not fire is left blank
        name = names.get(event.lower())
        trace[feature] = sheet.numbers(name).fillna(0) if name else 0.0
    if absent := [event for event in EVENT_COLUMNS if event.lower() not in names]:
        log.warning("%s: took these events as never fired: %s.", sheet.name, ", ".join(absent))
    for name in sorted({*provenance.COLUMNS} & {*names} - {"gc"}):  # which is an event here
        trace[name] = sheet.text(names[name])
    if "power" not in names:
        return trace
    trace.insert(4, "power", sheet.numbers("power"))
    junk = ~trace["power"].between(0, _MOST_WATTS, "right")
    if junk.any():
        log.warning("%s: dropped %d rows with impossible power.", sheet.name, junk.sum())
    return trace[~junk]
