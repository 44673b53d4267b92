"""The time by which a meter's clock is off, estimated from how power follows load.

Cross-correlation proposes a few lags, since the FFT tries all of them at once. Gaps are handled by
normalising each lag over just the part that overlaps (Padfield's masked cross-correlation). Each
proposal is then refined, and judged by the variance of power that all the features leave.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lucretius.traces.checks.trends import is_load, spread_rows, standardised, unexplained
from lucretius.traces.columns import Array, feature_names
from lucretius.traces.readings import Readings

FEWEST_ROWS = 20
_ZONES = 15 * 3600  # seconds, more than any time zone is from UTC
_MOST_BINS, _MOST_ROWS, _SIGNALS, _PEAKS = 1 << 17, 20_000, 4, 3


@dataclass(frozen=True)
class Offset:
    seconds: float  # to add to the meter's times
    misfit: float  # the share of power's variance that is unexplained at this offset
    at_zero: float  # the same with the times as they are
    ratio: float  # of the first to the second, on the rows that have power at both offsets
    rival: float  # and at the best offset elsewhere, as a load that repeats itself has

    @property
    def better(self) -> bool:
        return self.misfit < min(0.5, self.at_zero - 0.005) and self.ratio < 0.7

    @property
    def clear(self) -> bool:
        return self.better and self.misfit < 0.7 * self.rival - 0.001


def load_of(trace: pd.DataFrame) -> Array:
    """The features that move, standardised and with outliers cut. The processor's come first."""
    names = sorted(feature_names(trace), key=lambda name: not is_load(name))
    load = standardised(standardised(trace[names].to_numpy(float)).clip(-4, 4))
    return np.asarray(load[:, load.any(axis=0)])


def estimate(trace: pd.DataFrame, readings: Readings) -> Offset | None:
    """None where the rows are too few or too still to tell."""
    rows = trace[np.isfinite(trace["timestamp"] + trace["duration"]) & (trace["duration"] > 0)]
    rows = rows.take(np.argsort(rows["timestamp"].to_numpy(), kind="stable"))
    rows = rows.iloc[max(len(rows) - _MOST_ROWS, 0) // 2 :].iloc[:_MOST_ROWS]
    load = load_of(rows) if len(rows) >= FEWEST_ROWS else np.empty(0)
    if not load.size:
        return None
    end, duration = rows["timestamp"].to_numpy(float), rows["duration"].to_numpy(float)
    some, row = spread_rows(len(rows)), float(np.median(duration))
    could_overlap = min(1.0, readings.known_seconds / duration.sum())

    def watts_at(seconds: float) -> Array:
        return readings.mean((end - duration)[some] - seconds, end[some] - seconds)

    def misfit(seconds: float, share: float = 0.5) -> float:
        watts = watts_at(seconds)
        known = np.isfinite(watts)
        enough = known.sum() >= FEWEST_ROWS and known.mean() >= share * could_overlap
        return unexplained(load[some][known], watts[known]) if enough else 1.0

    def refined(seconds: float, reach: float) -> float:
        while reach > row / 10:
            seconds = min(seconds + reach * np.linspace(-1, 1, 9), key=misfit)
            reach /= 4
        return float(seconds)

    part, edges = _windows(end, row, readings)
    width = edges[1] - edges[0]
    peaks = _peaks((end - duration / 2)[part], load[part], readings, edges)
    proposed = sorted({0.0, *peaks}, key=misfit)
    proposed[:_PEAKS] = sorted((refined(lag, width) for lag in proposed[:_PEAKS]), key=misfit)
    best, at_zero = proposed[0], misfit(0, share=0)
    least = misfit(best)
    # A rival is a lag with worse ones between it and the best, and not the side of the same dip.
    rivals = (
        lag
        for lag in proposed
        if max(misfit(best + (lag - best) * part) for part in (0.29, 0.5, 0.63))
        > misfit(lag) + 0.1 * (1 - misfit(lag))
    )
    rival = next(rivals, None)
    second = 1.0 if rival is None else misfit(refined(rival, width))
    round_ones = (round(best / 900) * 900.0, float(round(best)), round(best, 1), round(best, 3))
    best = next((lag for lag in round_ones if misfit(lag) <= 1.05 * least + 1e-4), best)
    moved, unmoved = watts_at(best), watts_at(0)
    after, before = least, at_zero
    if (both := np.isfinite(moved + unmoved)).sum() >= max(FEWEST_ROWS, 0.25 * len(both)):
        after, before = (unexplained(load[some][both], watts[both]) for watts in (moved, unmoved))
    return Offset(best, least, at_zero, after / max(before, 1e-9), second)


def _windows(times: Array, row: float, readings: Readings) -> tuple[slice, Array]:
    """The trace's busiest stretch, and bins over the part of the log that may go with it.

    Recordings can be weeks apart, and bins over all of that time would be too wide.
    """
    ends = np.searchsorted(times, times + row * _MOST_BINS / 4)
    first = int(np.argmax(ends - np.arange(len(times))))
    start, end = times[first], times[ends[first] - 1]
    near = readings.times[(readings.times > start - _ZONES) & (readings.times < end + _ZONES)]
    near = near if len(near) > 1 else readings.times
    width = max(row, (end - start + np.ptp(near)) / _MOST_BINS)
    return slice(first, ends[first]), np.arange(near[0], near[-1] + 2 * width, width)


def _peaks(times: Array, load: Array, readings: Readings, edges: Array) -> Iterator[float]:
    """The lags at which power is most correlated with each of a few summaries of the load."""
    width = edges[1] - edges[0]
    start = times.min() - width / 2
    bins = ((times - start) / width).astype(int)
    counts = np.bincount(bins)
    watts = readings.mean(edges[:-1], edges[1:])
    has_load, has_watts = counts > 0, np.isfinite(watts)
    watts = standardised(watts[:, None])[:, 0]
    size = 1 << (len(counts) + len(watts)).bit_length()
    ours = np.fft.rfft(has_load, size)
    theirs, first, second = (np.fft.rfft(v, size).conj() for v in (has_watts, watts, watts**2))

    overlap = np.fft.irfft(ours * theirs).round()
    enough = overlap >= max(0.5 * min(has_load.sum(), has_watts.sum()), 3)
    overlap = overlap.clip(1)
    mean_watts = np.fft.irfft(ours * first) / overlap
    watts_variance = np.fft.irfft(ours * second) / overlap - mean_watts**2
    lags = np.arange(size) - size * (np.arange(size) >= len(counts))
    lags = start - edges[0] + lags * width
    usual = np.abs((lags + 900) % 1800 - 900) <= max(120, width)  # a zone and a little drift
    if load.shape[1] > _SIGNALS:  # the first feature and the leading principal components
        load = np.c_[load[:, 0], load @ np.linalg.eigh(load.T @ load)[1][:, 1 - _SIGNALS :]]
    for signal in load.T:
        values = np.bincount(bins, signal) / counts.clip(1)
        spectrum = np.fft.rfft(values, size)
        mean = np.fft.irfft(spectrum * theirs) / overlap
        variance = np.fft.irfft(np.fft.rfft(values**2, size) * theirs) / overlap - mean**2
        covariance = np.fft.irfft(spectrum * first) / overlap - mean * mean_watts
        score = enough * np.abs(covariance) / np.sqrt((variance * watts_variance).clip(1e-6))
        for among in (usual, *[enough] * _PEAKS):
            if score[peak := (score * among).argmax()] > 0:
                yield float(lags[peak])
                low = np.roll(score, -peak) < 0.8 * score[peak]
                score[np.arange(peak - low[::-1].argmax(), peak + low.argmax()) % size] = 0
