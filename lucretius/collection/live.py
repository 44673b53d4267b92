"""The source that drives live JVMs."""

import logging
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass

import pandas as pd

from lucretius.collection.journal import Journal, Record
from lucretius.collection.meters import Meter
from lucretius.collection.sampling import Sampler
from lucretius.collection.sensors import Row, Sensors
from lucretius.collection.workloads.reaper import Reaper
from lucretius.collection.workloads.recipes import Recipe
from lucretius.collection.workloads.running import HotJvm, Running
from lucretius.traces.events import EVENT_COLUMNS
from lucretius.traces.provenance import UNKNOWN, Provenance
from lucretius.traces.source import Iteration, WorkloadEnded

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Instruments:
    """What is needed to record anything on this machine."""

    open_sensors: Callable[[], Sensors]
    meter: Meter | None
    interval: float
    provenance: Provenance
    journal: Journal
    reaper: Reaper

    def table(self, records: Sequence[Record]) -> pd.DataFrame:
        """Journal records as a trace. Without a meter, it claims nothing about watts."""
        origin = {part: text for part, text in asdict(self.provenance).items() if text != UNKNOWN}
        if not self.meter:
            del origin["power_source"]
        return pd.DataFrame(
            {"workload": record["workload"], "iteration": record["iteration"]}
            | {EVENT_COLUMNS.get(name, name): value for name, value in row.items()}
            | origin
            for record in records
            for row in record["rows"]
        )


class LiveSource:
    """Hands back the journal's iterations, and then new ones. A JVM starts when it is first needed.

    Each workload has sensors of its own, so the JVMs that wait add no events to its rows.
    """

    def __init__(
        self, instruments: Instruments, recipes: Mapping[str, Recipe], warmup: int, timeout: float
    ) -> None:
        self.instruments, self.workloads = instruments, list(recipes)
        self._recipes, self._warmup, self._timeout = recipes, warmup, timeout
        self._running: dict[str, Running] = {}
        self.ended: dict[str, str] = {}  # workloads that crashed or hung, and how
        self._last = dict.fromkeys(recipes, warmup)
        self._stored: dict[str, deque[Record]] = {name: deque() for name in recipes}
        for record in instruments.journal.records:
            self._stored[record["workload"]].append(record)

    def run_iteration(self, workload: str) -> Iteration:
        stored = self._stored[workload]
        record = stored.popleft() if stored else self._collect(workload)
        self._last[workload] = record["iteration"]
        return Iteration(self.instruments.table([record]), record["seconds"])

    def close(self) -> None:
        for workload in list(self._running):
            self._stop(workload)

    def _collect(self, workload: str) -> Record:
        if workload in self.ended:
            raise WorkloadEnded(self.ended[workload])
        self.instruments.journal.reserve()
        number, began = self._last[workload] + 1, time.monotonic()
        try:
            running = self._running.get(workload) or self._warm(workload)
            rows = without_stub(running.iterate(number), self.instruments.interval)
        except WorkloadEnded as end:
            self.ended[workload] = str(end)
            self._stop(workload)
            log.warning("Workload %s %s", workload, end)
            raise
        seconds = time.monotonic() - began
        record = {"workload": workload, "iteration": number, "seconds": seconds, "rows": rows}
        self.instruments.journal.append(record)
        return record

    def _warm(self, workload: str) -> Running:
        instruments, recipe = self.instruments, self._recipes[workload]
        sampler = Sampler(instruments.open_sensors(), instruments.meter, instruments.interval)
        scratch = instruments.journal.scratch / str(self.workloads.index(workload))
        kind = HotJvm if recipe.hot else Running
        running = kind(recipe, sampler, instruments.reaper, scratch, self._timeout)
        self._running[workload] = running
        for number in range(1, self._warmup + 1 if recipe.hot else 0):
            running.iterate(number)
        return running

    def _stop(self, workload: str) -> None:
        running = self._running.pop(workload)
        running.close()
        running.sampler.sensors.close()


def without_stub(rows: list[Row], interval: float) -> list[Row]:
    """A last row under half an interval joins the one before, since its rates would be noise."""
    if len(rows) < 2 or rows[-1]["duration"] >= interval / 2:
        return rows
    *before, whole, stub = rows
    seconds = whole["duration"] + stub["duration"]
    share = stub["duration"] / seconds
    joined = {name: whole[name] + share * (stub[name] - whole[name]) for name in whole}
    return [*before, joined | {"timestamp": stub["timestamp"], "duration": seconds}]
