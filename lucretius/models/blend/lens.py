"""How to look at the features: their ranges, and how much each matters."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lucretius.models.blend.forest import importances
from lucretius.models.blend.rows import CURVED, STRAIGHT, Rows, Task, root
from lucretius.models.family import Array

PAST = np.array([1, 0.3, 0.3])[:, None]  # the weight of each moment
STRAY = 10.0  # how fast a feature loses its say as it leaves the teacher's range
RIDGE = 1.0
LINE, TREND, REACH = 0.7, 0.7, 0.5  # prior scales: slopes, the teacher's trend, distances
FLOOR = 300


@dataclass(frozen=True)
class Lens:
    straight: Array  # a scale for each feature
    curved: Array
    trend: Array  # a slope for each feature: the teacher, smoothed to a line

    @classmethod
    def own(cls, task: Task) -> Self:
        """From the rows alone. The fewer they are, the more alike the features count."""
        values = task.rows.moments[task.points, 0]
        relevance = importances(root(values, STRAIGHT), task.level[task.points], task.seed)
        relevance = relevance + FLOOR / len(task.level) / len(relevance)
        return cls(*_scales(relevance, values), np.zeros(len(relevance)))

    @classmethod
    def taught(cls, task: Task, examples: Array, levels: Array) -> Self:
        """From the teacher's estimates at its own landmarks."""
        values = task.rows.moments[task.points, 0]
        known = root(examples, STRAIGHT)
        centre, unit = known.mean(axis=0), _inverse(_spread(known))
        known, new = (known - centre) * unit, (root(values, STRAIGHT) - centre) * unit
        outside = np.abs(new - new.clip(known.min(axis=0), known.max(axis=0))).mean(axis=0)
        relevance = (importances(known, levels, task.seed) + 1e-6) / (1 + STRAY * outside) ** 2

        say = np.sqrt(relevance / relevance.mean())
        design, target = known * say, (levels - levels.mean()) * _inverse(_spread(levels))
        gram = design.T @ design + RIDGE * len(design) * np.eye(len(say))
        trend = np.linalg.solve(gram, design.T @ target) * say * unit
        return cls(*_scales(relevance, values, examples), trend)

    def lines(self, rows: Rows) -> Array:
        """The columns in which power is taken to be linear."""
        trend = rows.straight @ self.trend * PAST.T
        own = (rows.straight * (self.straight * PAST)).reshape(len(trend), -1)
        return np.column_stack([LINE * own, TREND * trend, TREND * trend.sum(axis=1)])

    def places(self, rows: Rows) -> Array:
        """The space in which near rows are taken to draw like power."""
        return np.asarray(rows.curved * (REACH * self.curved * PAST)).reshape(len(rows.taught), -1)


def _scales(relevance: Array, *samples: Array) -> list[Array]:
    """Each feature's scale, under both roots, from the sample in which it varies most."""
    share = np.sqrt(relevance / relevance.sum())
    return [
        share * _inverse(np.max([_spread(root(sample, power)) for sample in samples], axis=0))
        for power in (STRAIGHT, CURVED)
    ]


def _spread(values: Array) -> Array:
    return np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 0)


def _inverse(spread: Array) -> Array:
    """0 for what never varied."""
    return np.asarray(1 / np.where(spread > 1e-12, spread, np.inf))
