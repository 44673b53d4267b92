"""A meter's watts over time, from which a row of any length gets its mean."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from lucretius.traces.columns import Array

_GAP = 5  # usual steps without a reading, across which no power is made up
_LAST_HOLD = 600.0  # seconds, since a log of changes does not say when it ends
_SLACK = 1e-4  # seconds, for the rounding of epoch times


@dataclass(frozen=True)
class Readings:
    """From each time to the next, power runs straight from `first` to `last`. NaN is unknown."""

    times: Array
    first: Array
    last: Array

    @classmethod
    def sampled(cls, times: Array, watts: Array) -> Self:
        """Each reading is the power at its instant."""
        times, watts = times[watts > 0], watts[watts > 0]
        steps = np.diff(times)
        return cls(times, np.where(steps > _GAP * np.median(steps), np.nan, watts[:-1]), watts[1:])

    @classmethod
    def held(cls, times: Array, watts: Array) -> Self:
        """Each reading holds until the next."""
        end = times[-1] + np.diff(times).max(initial=_LAST_HOLD)
        return cls(np.append(times, end), watts, watts)

    @classmethod
    def averaged(cls, times: Array, watts: Array, durations: Array) -> Self:
        """Each reading is the mean over the seconds before it."""
        after_gap = ~(np.diff(times, prepend=-np.inf) <= 1.5 * durations)
        at = np.flatnonzero(after_gap)
        watts = np.insert(watts, at, np.nan)[1:]
        return cls(np.insert(times, at, (times - durations)[at]), watts, watts)

    @classmethod
    def total(cls, parts: Sequence[Self]) -> Self:
        """Several meters added up, such as a server's two power supplies."""
        if len(parts) == 1:
            return parts[0]
        times = np.unique(np.concatenate([part.times for part in parts]))
        watts = np.sum([part.mean(times[:-1], times[1:]) for part in parts], axis=0)
        return cls(times, watts, watts)

    @cached_property
    def step(self) -> float:
        return float(np.median(np.diff(self.times)))

    @cached_property
    def known_seconds(self) -> float:
        return float(self.times[-1] - self.times[0] - self._totals[1][-1])

    def shifted(self, seconds: float) -> Self:
        return replace(self, times=self.times + seconds)

    def mean(self, start: Array, end: Array) -> Array:
        """Mean watts over each interval, or NaN where any part of it is unknown."""
        (joules, unknown), (joules_before, unknown_before) = self._until(end), self._until(start)
        covered = (start >= self.times[0] - _SLACK) & (end <= self.times[-1] + _SLACK)
        covered &= (end > start) & (unknown - unknown_before <= _SLACK)
        return (joules - joules_before) / np.where(covered, end - start, np.nan)

    @cached_property
    def _totals(self) -> tuple[Array, Array]:
        """Joules and unknown seconds, from the first time to each."""
        steps, watts = np.diff(self.times), (self.first + self.last) / 2
        parts = np.nan_to_num(watts) * steps, np.isnan(watts) * steps
        return np.r_[0, parts[0].cumsum()], np.r_[0, parts[1].cumsum()]

    def _until(self, moments: Array) -> tuple[Array, Array]:
        at = (np.searchsorted(self.times, moments, "right") - 1).clip(0, len(self.first) - 1)
        since, step = moments - self.times[at], self.times[at + 1] - self.times[at]
        watts = self.first[at] + (self.last[at] - self.first[at]) * since / step / 2
        joules, unknown = self._totals
        return joules[at] + np.nan_to_num(watts) * since, unknown[at] + np.isnan(watts) * since
