"""From the names in a file's header to the trace's."""

import logging
from collections.abc import Iterable, Mapping

from lucretius.errors import require
from lucretius.traces.events import EVENT_COLUMNS
from lucretius.traces.sheet import Sheet
from lucretius.traces.table import LABELS

# Names that can mean nothing else, in a file that lacks ours.
SYNONYMS = {
    "workload": ("benchmark",),
    "iteration": ("iter", "repeat", "repetition"),
    "timestamp": ("time", "ts", "datetime", "date_time", "time_(s)"),
    "power": ("watts", "power_w", "power_(w)", "power_[w]", "power_watts"),
}
_EVENTS = {event.lower(): event for event in EVENT_COLUMNS}
log = logging.getLogger(__name__)


def folded(name: str) -> str:
    """What the spellings of one name have in common."""
    return "_".join(name.lower().split())


def among(names: Iterable[str], wanted: Iterable[str]) -> list[str]:
    """Those `names` that are `wanted`, in any spelling."""
    keys = set(map(folded, wanted))
    return [name for name in names if folded(name) in keys]


def rename(sheet: Sheet, columns: Mapping[str, str]) -> None:
    """Apply the user's `columns`, and drop the columns that have no name.

    A header that spells the trace's own names in another way, such as `POWER` or `Power`, is
    taken to spell its features so too, and is read in lower case.
    """
    unnamed = sheet.cells.columns.str.fullmatch(r"|Unnamed: \d+")
    if sheet.cells.loc[:, unnamed].notna().any(axis=None):
        log.warning("%s: left out a column that has no name.", sheet.name)
    cells = sheet.cells.loc[:, ~unnamed]
    ours = {folded(name): new for name, new in columns.items()}
    respelt = any(name not in LABELS for name in among(cells, set(LABELS) - set(ours)))
    names = [ours.get(folded(name)) or _spelling(name, respelt) for name in cells]
    sheet.cells = cells.set_axis(names, axis=1)
    twice = ", ".join(sheet.cells.columns[sheet.cells.columns.duplicated()].unique())
    require(not twice, f"{sheet.name} has two columns called {twice}. Rename or delete one.")


def _spelling(name: str, respelt: bool) -> str:
    return _EVENTS.get(folded(name), folded(name)) if respelt else name
