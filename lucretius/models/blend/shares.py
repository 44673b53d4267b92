"""Each candidate's share of the blend, from its errors on rows that it did not see."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import nnls

from lucretius.models.blend.rows import Task
from lucretius.models.blend.validation import Folds
from lucretius.models.family import Array

# Shares before any evidence: process, forest, guided process, residual process, residual forest.
ALONE = np.array([0.55, 0.45])
FAR = np.array([0.0, 0.0, 0.6, 0.0, 0.4])  # where the teacher, as it is, misses widely
CLOSE = np.array([0.0, 0.0, 0.0, 0.65, 0.35])
GUIDED = 2
CLOSE_RATIO = 1.3  # of the teacher's error to the guided process's: halfway from CLOSE to FAR
AGREEMENT = 0.5  # below this correlation with the meter, the prior leaves the teacher
PULL = 25.0  # the prior's weight, in iterations
TILT = 2.0  # the power of its error by which a candidate's prior falls
LEAST = 0.03  # a smaller share is not worth its cost
TINY = 1e-9


@dataclass(frozen=True)
class Stacking:
    misses: Array  # by held-out row and candidate
    weight: Array  # by held-out row, summing to 1
    iterations: int
    teacher_error: float
    agreement: float  # the correlation of the teacher with the meter

    @classmethod
    def of(cls, task: Task, folds: Folds, fits: Array) -> Self:
        """The more workloads were seen, the less a new one is to be expected."""
        fold, row = np.nonzero(folds.held)
        weight = task.weight[row] / np.where(folds.of_workloads[fold], folds.workloads, 1)
        error = np.mean(task.weight * np.abs(task.rows.taught - task.level))
        agreement = _correlation(task.rows.taught, task.level)
        misses = fits[fold, row] - task.level[row, None]
        return cls(
            misses, weight / max(weight.sum(), TINY), folds.iterations, float(error), agreement
        )

    def verdict(self) -> tuple[Array, float]:
        """The shares, and the part of the error that the teacher saved, or NaN."""
        alone = replace(self, misses=self.misses[:, : len(ALONE)])
        without = alone.shares(ALONE)
        if self.misses.shape[1] == len(ALONE):
            return without, np.nan
        if not len(self.weight):
            return (FAR + CLOSE) / 2, np.nan
        ratio = self.teacher_error / self._error(self.misses[:, GUIDED]) / CLOSE_RATIO
        taught = FAR + (CLOSE - FAR) / (1 + ratio**4)
        trust = np.clip(self.agreement / AGREEMENT, 0, 1)
        shares = self.shares(trust * taught + (1 - trust) * np.r_[ALONE, 0, 0, 0])
        left = self._error(alone.misses @ without)  # next to nothing where the meter never moved
        return shares, 1 - self._error(self.misses @ shares) / left if left > 1e-6 else np.nan

    def shares(self, prior: Array) -> Array:
        """The mixture with least absolute error, drawn towards the prior while rows are few."""
        prior = prior / np.array([self._error(miss) for miss in self.misses.T]) ** TILT
        shares = prior = prior / prior.sum()
        pull, ones = np.sqrt(PULL / self.iterations), np.full(len(prior), 1e3)  # they sum to 1
        for _ in range(10):  # iteratively reweighted least squares
            miss = np.abs(self.misses @ shares)
            error = self._error(miss)
            rows = self.misses * np.sqrt(self.weight / error / miss.clip(0.1 * error))[:, None]
            design = np.vstack([rows, pull * np.eye(len(prior)), ones])
            shares = nnls(design, np.r_[np.zeros(len(rows)), pull * prior, ones[0]])[0]
        shares = np.where(shares > LEAST, shares, 0)
        return np.asarray(shares / shares.sum())

    def _error(self, miss: Array) -> float:
        return max(float(self.weight @ np.abs(miss)), TINY)


def _correlation(taught: Array, level: Array) -> float:
    """1 where the meter never moved, since that says nothing against the teacher."""
    spreads = max(float(taught.std() * level.std()), TINY)
    return float(np.mean(taught * (level - level.mean())) / spreads) if np.ptp(level) else 1.0
