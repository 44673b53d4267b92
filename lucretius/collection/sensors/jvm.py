"""One followed JVM: its CPU time, its hsperfdata counters and its probes."""

import math
import os
import time
from contextlib import suppress
from pathlib import PurePath

from lucretius.collection.sensors.events import Probes
from lucretius.collection.sensors.names import HSPERF
from lucretius.collection.sensors.perfdata import PerfData
from lucretius.collection.sensors.processes import mapped, stat_fields

START_UP = 2.0  # seconds that a JVM may take to publish its counters
_LEVELS = ("jvm_threads",)
_COLLECTORS = {
    "G1": "g1", "Parallel": "parallel", "PS": "parallel", "Serial": "serial",
    "Copy": "serial", "MSC": "serial", "Z": "zgc", "Shenandoah": "shenandoah",
}  # fmt: skip


class Jvm:
    """One that began after `since`, on the boot clock, is counted from its start.

    Its `name`, `gc` and `jdk` come from hsperfdata, and are empty without it.
    """

    def __init__(self, pid: int, since: float) -> None:
        self.pid = pid
        self.alive = True
        self.cpu_usage = 0.0  # in the last row, as a share of the machine
        self.probes: Probes | None = None
        self._stat = os.open(f"/proc/{pid}/stat", os.O_RDONLY)  # never another process of this pid
        self._found = time.monotonic()
        self._perfdata: PerfData | None = None
        self._cpu = self._began = 0.0
        self.poll()
        older = self._began < since - 0.01  # start times are rounded down to a tick
        self._cpu_before = self._cpu if older else 0.0
        self._before = (self._totals() if older else None) or {}

    def poll(self) -> None:
        """Take note of what is gone once the JVM has ended."""
        try:
            fields = stat_fields(os.pread(self._stat, 4096, 0))
            self.alive = fields[0] not in b"ZX"
            self._began = int(fields[19]) / os.sysconf("SC_CLK_TCK")
            self._cpu = time.clock_gettime(~self.pid << 3 | 2)  # as clock_getcpuclockid(3) has it
        except OSError:
            self.alive = False
        if self._young:
            self._find_perfdata()

    @property
    def starting(self) -> bool:
        """It has no counters yet, but may soon."""
        return self.alive and self._young and self._totals() is None

    def read_cpu(self, seconds: float) -> None:
        used, self._cpu_before = self._cpu - self._cpu_before, self._cpu
        self.cpu_usage = min(used / seconds / (os.cpu_count() or 1), 1)
        if not (self.jdk and self.name):
            self._find_perfdata()  # a busy machine may start a JVM slowly
            self._totals()  # reads the texts too

    def read_hsperf(self, seconds: float) -> dict[str, float] | None:
        totals = self._totals()
        if totals is None:
            return None
        row = {name: (n - self._before.get(name, 0)) / seconds for name, n in totals.items()}
        self._before = totals
        row |= {name: totals[name] for name in _LEVELS} | {"jvm_cpu_usage": self.cpu_usage}
        return {name: row[name] if row[name] >= 0 else math.nan for name in HSPERF}

    @property
    def name(self) -> str:
        """Its main class or jar, without the arguments, which may hold secrets."""
        words = self._text("sun.rt.javaCommand").split()
        return PurePath(words[0]).name if words else ""

    @property
    def jdk(self) -> str:
        return self._text("java.property.java.vm.specification.version")

    @property
    def gc(self) -> str:
        name = self._text("sun.gc.collector.0.name") or self._text("sun.gc.collector.2.name")
        return next((gc for start, gc in _COLLECTORS.items() if name.startswith(start)), "")

    def close(self) -> None:
        os.close(self._stat)
        for held in (self._perfdata, self.probes):
            if held:
                held.close()

    @property
    def _young(self) -> bool:
        return time.monotonic() - self._found < START_UP

    def _find_perfdata(self) -> None:
        if self.alive and not self._perfdata:
            with suppress(OSError):
                if path := mapped(self.pid, "/hsperfdata_"):
                    self._perfdata = PerfData(str(path))

    def _totals(self) -> dict[str, float] | None:
        return self._perfdata.totals() if self._perfdata else None

    def _text(self, name: str) -> str:
        return self._perfdata.texts.get(name, "") if self._perfdata else ""
