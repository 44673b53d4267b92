"""The one interval loop: it joins the sensors' features with a meter's watts, row by row."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

from lucretius.collection.sensors import Row, Sensors

# The kernel counts CPU time in hundredths of a second, so a shorter row could hold no tick.
SHORTEST_ROW = 0.03


class Watts(Protocol):
    def read(self) -> float | None:
        """Mean watts since the last read."""


@dataclass
class Sampler:
    sensors: Sensors
    meter: Watts | None = None
    interval: float = 1.0

    def __post_init__(self) -> None:
        self._began = time.monotonic()

    def start(self) -> None:
        """Begin the first row now, and drop whatever was counted before."""
        self._read()

    def rows(self, until: Callable[[float], bool]) -> Iterator[Row]:
        """A row per interval since `start`, and a last, shorter one when the work ends.

        `until(seconds)` waits at most that long and says whether the work has ended, as
        `threading.Event.wait` does. With a meter, rows have `power`: NaN where it gave none.
        """
        due, ended = self._began, False
        while not ended:
            due = max(due + self.interval, self._began + self.interval / 2)  # never catch up
            ended = until(max(due - time.monotonic(), 0))
            if (early := self._began + SHORTEST_ROW - time.monotonic()) > 0:
                time.sleep(early)
            yield self._read()

    def _read(self) -> Row:
        row = self.sensors.read()
        self._began = time.monotonic()
        if self.meter:
            watts = self.meter.read()
            row["power"] = math.nan if watts is None else watts
        return row
