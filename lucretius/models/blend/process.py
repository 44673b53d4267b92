"""A Gaussian process with a linear plus an exponential kernel.

It is fitted as ridge regression on Nyström features (Williams and Seeger 2001), which is exact
while every row is a point. A fold then costs one subtraction and one solve.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

from lucretius.models.blend.lens import Lens
from lucretius.models.blend.rows import Rows, Task
from lucretius.models.family import Array
from lucretius.models.landmarks import distances

NOISE = 0.08  # variance, as a share of the exponential kernel's
GRID = (1, 0.1, 10)
CONSTANT = 100.0
SOFT = 0.3
EVIDENCE = 1.0


@dataclass(frozen=True)
class Process:
    straight: Array
    curved: Array
    trend: Array
    points: Array
    bumps: Array  # a height for each point
    slopes: Array  # for the lens's lines, the teacher, and a constant

    @classmethod
    def fit(
        cls, task: Task, lens: Lens, residual: bool = False, LINES: float = 1.4, SLOPE: float = 3.0
    ) -> tuple[Self, Array]:
        """The process, and each fold's estimates of the rows that it holds out."""
        taught = task.rows.taught * residual
        places = lens.places(task.rows)
        points = places[task.points]
        factor = linalg.cholesky(_kernel(points, points) + 1e-4 * np.eye(len(points)), lower=True)
        near = linalg.solve_triangular(factor, _kernel(places, points).T, lower=True).T
        lines = np.column_stack([LINES * lens.lines(task.rows), SLOPE * taught])
        centre = lines.mean(axis=0)
        design = np.column_stack([near, lines - centre, np.full(len(lines), CONSTANT)])
        target = task.level - taught

        # Weighing rows by the inverse of their miss steers squares towards absolute error.
        miss = np.abs(target - design @ _ridge(*_normal(design, target, task.weight), NOISE))
        weight = task.weight / (SOFT + (1 - SOFT) * miss / max(miss.mean(), 1e-12))
        gram, moment = _normal(design, target, weight)
        fits = np.full((len(GRID), *task.held.shape), np.nan)
        for fold, held in enumerate(task.held):
            own = _normal(design[held], target[held], weight[held])
            for number, factor_ in enumerate(GRID):
                solved = _ridge(gram - own[0], moment - own[1], NOISE * factor_)
                fits[number, fold, held] = design[held] @ solved
        errors = np.nansum(np.abs(fits - target) * task.weight, axis=(1, 2))
        errors[1:] *= 1 + EVIDENCE / np.sqrt(len(target))
        best = errors.argmin()

        solved = _ridge(gram, moment, NOISE * GRID[best])
        bumps = linalg.solve_triangular(factor.T, solved[: len(points)])
        slopes = solved[len(points) : -1]
        constant = CONSTANT * solved[-1] - centre @ slopes
        slopes = np.r_[LINES * slopes[:-1], residual * (1 + SLOPE * slopes[-1]), constant]
        process = cls(lens.straight, lens.curved, lens.trend, points, bumps, slopes)
        return process, fits[best] + taught

    def level(self, rows: Rows) -> Array:
        lens = Lens(self.straight, self.curved, self.trend)
        line = lens.lines(rows) @ self.slopes[:-2] + rows.taught * self.slopes[-2] + self.slopes[-1]
        return np.asarray(line + _kernel(lens.places(rows), self.points) @ self.bumps)


def _kernel(places: Array, points: Array) -> Array:
    apart = distances(places, points)
    return np.asarray(np.exp(np.negative(apart, out=apart), out=apart))


def _normal(design: Array, target: Array, weight: Array) -> tuple[Array, Array]:
    scaled = design * np.sqrt(weight)[:, None]
    return scaled.T @ scaled, design.T @ (weight * target)


def _ridge(gram: Array, moment: Array, noise: float) -> Array:
    gram = gram.copy()
    gram.flat[:: len(gram) + 1] += noise
    factor = linalg.cho_factor(gram.T, lower=True, overwrite_a=True, check_finite=False)
    return np.asarray(linalg.cho_solve(factor, moment, check_finite=False))
