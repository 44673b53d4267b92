"""Which rows are learned from, and which are held out together."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lucretius.models.family import Array, Lesson
from lucretius.models.landmarks import even_sample

MOST_ROWS = 20_000
PIECE_ROWS = 60
ITERATION_FOLDS, WORKLOAD_FOLDS = 8, 4


def sample(lesson: Lesson, seed: int) -> Array:
    """About `MOST_ROWS` row numbers at most, even among workloads. Short iterations stay whole."""
    order = np.argsort(lesson.iteration, kind="stable")
    turn = np.arange(len(order)) - np.searchsorted(lesson.iteration[order], lesson.iteration[order])
    starts = turn % PIECE_ROWS == 0
    piece = np.cumsum(starts) - 1
    count = -(-starts.sum() * MOST_ROWS // len(order))
    return np.sort(order[np.isin(piece, even_sample(lesson.workload[order][starts], count, seed))])


def even_weights(workload: Array) -> Array:
    """Each workload gets an equal say, and the mean is 1."""
    weight = 1 / np.bincount(workload)[workload]
    return np.asarray(weight / weight.mean())


@dataclass(frozen=True)
class Folds:
    """Folds of whole iterations, and then folds of whole workloads."""

    held: Array  # by fold and row
    of_workloads: Array  # by fold
    iterations: int
    workloads: int

    @classmethod
    def of(cls, lesson: Lesson, seed: int) -> Self:
        first, second = (
            [folds == fold for fold in np.unique(folds) if folds.any()]
            for folds in (
                lesson.folds(ITERATION_FOLDS, seed),
                replace(lesson, iteration=lesson.workload, workload=0 * lesson.workload).folds(
                    WORKLOAD_FOLDS, seed
                ),
            )
        )
        held = np.array(first + second, bool).reshape(-1, len(lesson.power))
        counts = (len(np.unique(labels)) for labels in (lesson.iteration, lesson.workload))
        return cls(held, np.arange(len(held)) >= len(first), *counts)

    def by_iteration(self, fits: Array) -> Array:
        """From estimates by fold and row, each row's with its iteration held out. NaN if alone."""
        values = np.full(self.held.shape[1], np.nan)
        fold, row = np.nonzero(self.held & ~self.of_workloads[:, None])
        values[row] = fits[fold, row]
        return values
