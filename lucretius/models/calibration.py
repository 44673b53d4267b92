"""How far to trust an estimate: conformal intervals from errors on held-out iterations."""

import logging
import math
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from lucretius.errors import require
from lucretius.models.family import Array

MAX_SCORES = 10_000
NEAR = 0.05  # standard deviations: rows closer to a landmark than this are no easier


@dataclass(frozen=True)
class Calibration:
    """Held-out errors, each divided by its row's `difficulty`, in rising order."""

    row_scores: Array
    iteration_scores: Array
    growth: Array  # the power of distance by which errors grow
    reach: Array  # the distance past which a row is unfamiliar

    @classmethod
    def of(cls, power: Array, held_out: Array, distance: Array, iteration: Array) -> Self:
        known = np.isfinite(held_out) & np.isfinite(distance)
        if not known.any():
            return cls(np.empty(0), np.empty(0), np.array(0.0), np.array(1.0))
        miss, distance = (power - held_out)[known], distance[known]
        growth = np.array(0.5)
        difficulty = _difficulty(held_out[known], distance, growth)
        group = np.unique(iteration[known], return_inverse=True)[1]
        totals = np.bincount(group, miss) / np.bincount(group, difficulty)
        reach = np.array(1.5 * np.quantile(distance, 0.99) + NEAR)
        return cls(_thinned(np.abs(miss) / difficulty), _thinned(np.abs(totals)), growth, reach)

    def row_margin(self, watts: Array, distance: Array, level: float) -> Array:
        """Half the width of each row's interval, in watts."""
        needed, iterations = _needed(level), len(self.iteration_scores)
        require(len(self.row_scores) >= needed, _too_few(level, iterations))
        if iterations < needed:
            _warn_once(f"The intervals are rough. {_too_few(level, iterations)}")
        return _quantile(self.row_scores, level) * _difficulty(watts, distance, self.growth)

    def run_margin(self, watts: Array, distance: Array, level: float) -> Array:
        """Each row's share of half the width of a run's interval, in watts."""
        iterations = len(self.iteration_scores)
        require(iterations >= _needed(level), _too_few(level, iterations))
        return _quantile(self.iteration_scores, level) * _difficulty(watts, distance, self.growth)


def _difficulty(watts: Array, distance: Array, growth: Array) -> Array:
    return np.asarray(np.maximum(watts, 1e-9) * (distance + NEAR) ** growth)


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
