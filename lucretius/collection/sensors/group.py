"""The chosen sensors as one: which JVMs are followed, and a row of features on demand."""

import logging
import math
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from lucretius.collection.sensors import usdt
from lucretius.collection.sensors.events import COUNTERS, Counter, Probes, choose_backend
from lucretius.collection.sensors.host import Host
from lucretius.collection.sensors.jvm import Jvm
from lucretius.collection.sensors.launching import popen_held
from lucretius.collection.sensors.names import EVENTS, HSPERF, OS, check_choice
from lucretius.collection.sensors.processes import Finder, mapped
from lucretius.errors import LucretiusError, require

Row = dict[str, float]
# The watcher looks often just after a launch or a new JVM, and then less and less.
SHORTEST_PAUSE, LONGEST_PAUSE = 0.005, 0.25
NO_HSPERF = (
    "It publishes no hsperfdata that this user can read. Run as its user, and start it without "
    "-XX:-UsePerfData and -XX:+PerfDisableSharedMem."
)


def open_sensors(
    kinds: Sequence[str], events: Sequence[str] = EVENTS, backend: str = "auto"
) -> "Sensors":
    """Sensors of the `kinds` events, os and hsperf, which follow no JVM until they are told to."""
    check_choice(kinds, events, backend)
    require(
        sys.platform == "linux", "Live features need Linux. Elsewhere, work on recorded traces."
    )
    if "events" not in kinds:
        return Sensors(kinds, (), None)
    return Sensors(kinds, tuple(dict.fromkeys(events)), choose_backend(backend))


class Sensors:
    def __init__(self, kinds: Sequence[str], events: Sequence[str], backend: str | None) -> None:
        self.backend = backend
        self.jvms: list[Jvm] = []  # those of the last row, including any that ended in it
        self._events = events
        self._hsperf = HSPERF if "hsperf" in kinds else ()
        self._host = Host() if "os" in kinds else None
        self.features = (*events, *(OS if self._host else ()), *self._hsperf)
        self._spare = self._new_counter() if events else None  # BCC takes a second to make one
        self._finder = Finder()
        self._followed: dict[int, Jvm] = {}
        self._warned: set[int] = set()
        self._lock = threading.RLock()
        self._closer = ThreadPoolExecutor(1)  # detaching probes takes too long for the loop
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._wake = threading.Event()
        self._closed = self._settled = False
        self._last_news = self._last_read = _now()

    @property
    def hidden(self) -> list[int]:
        """The pids of JVMs that would be followed, if this user could look into them."""
        with self._lock:
            return self._finder.hidden

    def follow(self, pid: int) -> None:
        """Follow a JVM, and any JVM that descends from this process, now or later."""
        try:
            Path(f"/proc/{pid}/root").stat()  # CAP_PERFMON opens its maps, but not its files
            libjvm = mapped(pid, "/libjvm.so")
        except PermissionError:
            raise LucretiusError(f"Process {pid} is another user's. Run as that user.") from None
        except OSError:
            raise LucretiusError(f"There is no process {pid}. Check the pid.") from None
        with self._lock:
            if libjvm and pid not in self._followed:
                self._add(pid, self._attach(pid, libjvm))
            self._watch_from(pid)
            self._scan()

    def follow_all(self) -> None:
        """Follow every JVM that this user may look into. New ones are found at each read."""
        with self._lock:
            self._finder.everything = True
            self._scan()

    def launch(
        self, argv: Sequence[str | Path], ready: Callable[[], None] | None = None, **options: Any
    ) -> "subprocess.Popen[Any]":
        """`Popen(argv, **options)`, followed. `ready` is called just before the command begins.

        A JDK's own launcher has its probes from the first instruction. The JVMs of any other
        command, such as a wrapper script, are found as they start.
        """
        environment = options.get("env") or os.environ
        where = (environment.get("PATH"), Path(options.get("cwd") or "."))
        libjvm = usdt.libjvm_of(argv[0], *where)
        if self._events and not libjvm and (likely := usdt.libjvm_of("java", *where)):
            usdt.probes(likely)  # read now, so that attaching is quick

        def prepare(pid: int) -> None:
            with self._lock:
                probes = self._attach(pid, libjvm) if libjvm else None
                if ready:
                    ready()
                if libjvm:
                    self._add(pid, probes)
                self._watch_from(pid)

        return popen_held(argv, prepare, **options)

    def settle(self) -> None:
        """Until the next launch or follow, look for new JVMs only at each read."""
        self._settled = True

    def read(self) -> Row:
        """A trace row for the time since the last read, summed over the JVMs. Unknown is NaN."""
        with self._lock:
            self._scan()
            while self._hsperf and any(jvm.starting for jvm in self._followed.values()):
                time.sleep(SHORTEST_PAUSE)
                self._scan()
            before, self._last_read = self._last_read, _now()
            seconds = self._last_read - before
            row = {"timestamp": time.time(), "duration": seconds} | dict.fromkeys(
                self.features, 0.0
            )
            row |= self._host.read(seconds) if self._host else {}
            self.jvms = list(self._followed.values())
            for jvm in self.jvms:
                for name, value in self._read_jvm(jvm, seconds).items():
                    row[name] += value
                if not jvm.alive:
                    self._warned.discard(jvm.pid)
                    self._closer.submit(self._followed.pop(jvm.pid).close)
            return row

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._wake.set()
            for held in filter(None, [self._spare, *self._followed.values()]):
                held.close()
            self._spare, self._followed = None, {}
        self._closer.shutdown()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _read_jvm(self, jvm: Jvm, seconds: float) -> Row:
        jvm.read_cpu(seconds)
        row = dict.fromkeys((*self._events, *self._hsperf), math.nan)
        if jvm.probes:
            row |= jvm.probes.read(seconds, jvm.alive)
        if self._hsperf:
            counters = jvm.read_hsperf(seconds)
            row |= counters or {}
            if not counters and jvm.alive:
                self._warn(jvm.pid, NO_HSPERF)
        return row

    def _new_counter(self) -> Counter:
        return COUNTERS[str(self.backend)](2 * len(self._events))

    def _attach(self, pid: int, libjvm: Path) -> Probes | None:
        if not self._events:
            return None
        counter, self._spare = self._spare or self._new_counter(), None
        return Probes(counter, self._events, libjvm, pid)

    def _add(self, pid: int, probes: Probes | None) -> None:
        try:
            jvm = self._followed[pid] = Jvm(pid, since=self._last_read)
            jvm.probes, self._last_news = probes, _now()
        except OSError:  # it has already gone
            if probes:
                self._closer.submit(probes.close)

    def _scan(self) -> None:
        for pid, libjvm in list(self._finder.jvms(self._followed)):
            try:
                self._add(pid, self._attach(pid, libjvm))
            except (LucretiusError, OSError) as error:
                with suppress(OSError):
                    if mapped(pid, "/libjvm.so"):  # else it failed because the JVM has ended
                        self._add(pid, None)
                        self._warn(pid, str(error))
        for jvm in self._followed.values():
            jvm.poll()

    def _warn(self, pid: int, cause: str) -> None:
        if pid not in self._warned:
            self._warned.add(pid)
            logging.getLogger(__name__).warning(
                "Features are unknown while the JVM with pid %d runs. %s", pid, cause
            )

    def _watch_from(self, pid: int) -> None:
        self._finder.add(pid)
        self._last_news, self._settled = _now(), False
        self._wake.set()
        if not self._watcher.is_alive():
            self._watcher.start()

    def _watch(self) -> None:
        while True:
            pause = min(max((_now() - self._last_news) / 20, SHORTEST_PAUSE), LONGEST_PAUSE)
            self._wake.wait(None if self._settled else pause)
            with self._lock:
                if self._closed:
                    return
                self._wake.clear()
                self._scan()


def _now() -> float:
    return time.clock_gettime(time.CLOCK_BOOTTIME)  # the clock of processes' start times
