"""Meters that count microjoules in files of the kernel."""

import math
import threading
import time
from collections.abc import Callable
from pathlib import Path

from lucretius.collection.meters._meter import Meter
from lucretius.errors import LucretiusError

MOST_ZONE_WATTS = 2000
_LEAST_SECONDS = 0.005  # counters move about once a millisecond


class EnergyCounter:
    """A step that implies more than `most_watts` is a reset, not a wrap."""

    def __init__(self, file: Path, wraps_at: int | None, most_watts: float = MOST_ZONE_WATTS):
        self.file, self._wraps_at, self._most_watts = file, wraps_at, most_watts
        try:
            self._last = int(file.read_text())
        except PermissionError:
            raise
        except (OSError, ValueError):
            raise LucretiusError(f"Cannot read {file}. Choose another meter.") from None

    @property
    def wrap_seconds(self) -> float:
        """The least time in which the counter can come full circle."""
        return self._wraps_at / 1e6 / self._most_watts if self._wraps_at else 30

    def has_moved(self) -> bool:
        return self._now() not in (-1, self._last)

    def joules(self, seconds: float) -> float:
        """Since the last call. NaN where that cannot be known."""
        before, now = self._last, self._now()
        self._last = now
        step = (now - before + (self._wraps_at or 0) * (now < before)) / 1e6
        possible = 0 <= step <= self._most_watts * max(seconds, _LEAST_SECONDS)
        known = min(before, now) >= 0 and seconds < self.wrap_seconds
        return step if possible and known else math.nan

    def _now(self) -> int:
        try:
            return int(self.file.read_text())
        except (OSError, ValueError):
            return -1


class Counted(Meter):
    """The sum of some counters. The first `main` of them never rest on a running machine.

    Counters that are `stepwise` may move less often than they are read. Their joules are then
    spread over the time since they last moved.
    """

    def __init__(
        self,
        name: str,
        scope: str,
        counters: list[EnergyCounter],
        clock: Callable[[], float],
        main: int | None = None,
        stepwise: bool = False,
    ) -> None:
        self.name, self.scope, self._counters, self._clock = name, scope, counters, clock
        self._main, self._stepwise = slice(main), stepwise
        self._joules = [0.0] * len(counters)
        self._read_at = self._polled_at = clock()
        self._lock, self._closed = threading.RLock(), threading.Event()
        threading.Thread(target=self._poll_between_wraps, daemon=True).start()

    def read(self) -> float | None:
        with self._lock:
            self._poll()
            joules, seconds = self._joules, self._polled_at - self._read_at
            resting = 0 in joules[self._main]
            if not (resting and self._stepwise):
                self._joules, self._read_at = [0.0] * len(joules), self._polled_at
        known = not resting and sum(joules) > 0 and seconds >= _LEAST_SECONDS
        return sum(joules) / seconds if known else None

    def moves(self, within: float) -> bool:
        """Some hypervisors show their guests counters that stand still."""
        deadline = time.monotonic() + within
        while not all(counter.has_moved() for counter in self._counters[self._main]):
            if time.monotonic() > deadline:
                return False
            time.sleep(_LEAST_SECONDS)
        return True

    def close(self) -> None:
        self._closed.set()

    def _poll(self) -> None:
        with self._lock:
            before, self._polled_at = self._polled_at, self._clock()
            for at, counter in enumerate(self._counters):
                self._joules[at] += counter.joules(self._polled_at - before)

    def _poll_between_wraps(self) -> None:
        while not self._closed.wait(min(counter.wrap_seconds for counter in self._counters) / 4):
            self._poll()
