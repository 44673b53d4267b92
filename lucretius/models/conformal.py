"""Intervals for rows like the training rows, from errors on held-out iterations.

This is normalised conformal prediction (Papadopoulos et al. 2008) on cross-validated errors. Each
error is divided by its row's difficulty, and an interval is a quantile of those scores times the
new row's difficulty. A run takes no credit for its length: a workload's bias does not average out.
"""

import logging
import math
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from lucretius.errors import require
from lucretius.models.inputs import Array
from lucretius.models.reference import Neighbours

MAX_SCORES = 10_000
NEAR, FAR = 0.05, 4.0  # standard deviations: rows are no easier closer in, nor harder further out
GROWTH, LOCALITY = 0.45, 0.55  # the powers of distance and of nearby misses by which errors grow


@dataclass(frozen=True)
class ConformalIntervals:
    """Scores are held-out errors, each divided by its row's difficulty, in rising order."""

    row_scores: Array
    iteration_scores: Array
    misses: Array  # the relative held-out error at each reference row
    reach: Array  # the distance past which a row is unfamiliar

    @classmethod
    def of(
        cls, power: Array, held_out: Array, iteration: Array, around: Neighbours, errors: Array
    ) -> Self:
        """From rows with held-out watts. `errors` has that of each reference row, or NaN."""
        known = np.isfinite(around.distance)
        if not known.any():
            return cls(np.empty(0), np.empty(0), np.ones(len(errors)), np.array(1.0))
        miss = power - held_out
        usual = max(np.mean(np.abs(miss) / power), 1e-9)
        misses = np.where(np.isnan(errors), usual, errors) + 0.1 * usual
        miss, difficulty = miss[known], _difficulty(held_out, around, misses)[known]
        group = np.unique(iteration[known], return_inverse=True)[1]
        totals = np.bincount(group, miss) / np.bincount(group, difficulty)
        reach = np.array(min(1.5 * np.quantile(around.distance[known], 0.95) + NEAR, FAR))
        return cls(_thinned(np.abs(miss) / difficulty), _thinned(np.abs(totals)), misses, reach)

    def best_margin(
        self, watts: Array, around: Neighbours, level: float, *, of_runs: bool
    ) -> Array | None:
        """Rows' scores stand in for too few iterations'. None if those are too few as well."""
        needed, iterations = _needed(level), len(self.iteration_scores)
        if of_runs and iterations >= needed:
            return self.run_margin(watts, around, level)
        if len(self.row_scores) >= needed:
            return self.row_margin(watts, around, level)
        _warn_once(f"The intervals are rough. {_too_few(level, iterations)}")
        return None

    def row_margin(self, watts: Array, around: Neighbours, level: float) -> Array:
        """Half the width of each row's interval, in watts."""
        needed, iterations = _needed(level), len(self.iteration_scores)
        require(len(self.row_scores) >= needed, _too_few(level, iterations))
        if iterations < needed:
            _warn_once(f"The intervals are rough. {_too_few(level, iterations)}")
        return _quantile(self.row_scores, level) * _difficulty(watts, around, self.misses)

    def run_margin(self, watts: Array, around: Neighbours, level: float) -> Array:
        """Each row's share of half the width of a run's interval, in watts."""
        iterations = len(self.iteration_scores)
        require(iterations >= _needed(level), _too_few(level, iterations))
        return _quantile(self.iteration_scores, level) * _difficulty(watts, around, self.misses)


def _difficulty(watts: Array, around: Neighbours, misses: Array) -> Array:
    apart = np.minimum(around.distance, FAR) + NEAR
    nearby = misses[around.numbers].mean(axis=1)
    return np.asarray(np.maximum(watts, 1e-9) * apart**GROWTH * nearby**LOCALITY)


def _thinned(scores: Array) -> Array:
    ranks = np.linspace(0, len(scores) - 1, min(len(scores), MAX_SCORES))
    return np.asarray(np.sort(scores)[ranks.round().astype(int)])


def _needed(level: float) -> int:
    """The fewest scores from which a conformal interval at this level is finite."""
    require(0 < level < 1, f"level={level} is out of range. Give a fraction, such as 0.9.")
    return math.ceil(round(level / (1 - level), 6))


def _quantile(scores: Array, level: float) -> float:
    return float(scores[math.ceil(round(level * (len(scores) + 1), 9)) - 1])


def _too_few(level: float, iterations: int) -> str:
    return (
        f"The model has too few held-out iterations for a {100 * level:g}% interval: {iterations} "
        f"of the {_needed(level)} needed. Train it on more iterations, or ask for a lower level."
    )


@cache
def _warn_once(message: str) -> None:
    logging.getLogger(__name__).warning(message)
