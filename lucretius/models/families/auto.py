"""A blend of candidates with and without the teacher, weighted by held-out error."""

from typing import Self

import numpy as np
import pandas as pd

from lucretius.models.family import Array, Family, Inputs, Lesson
from lucretius.models.landmarks import chunks, compress, distances, even_sample


class Auto(Family):
    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    def fit(self, X: pd.DataFrame, y: Array) -> Self:
        rows = np.arange(len(X))
        inputs = Inputs(tuple(X), np.asarray(X, float))
        self.learn(Lesson(inputs, np.asarray(y, float), 0 * rows, rows // 15))
        return self

    def predict(self, X: pd.DataFrame) -> Array:
        return self.watts(Inputs(tuple(X), np.asarray(X, float)))

    def learn(self, lesson: Lesson) -> Array | None:
        lesson = lesson.take(even_sample(lesson.workload, 800, self.seed))
        roots = self._roots(lesson.inputs)
        self.centre_ = roots.mean(axis=0)
        self.spread_ = np.where(np.ptp(roots, axis=0) > 0, roots.std(axis=0), 1)
        self.points_ = (roots - self.centre_) / self.spread_
        self.mean_ = lesson.power.mean()
        kernel = self._kernel(self.points_) + 0.02 * np.eye(len(roots))
        self.dual_ = np.linalg.solve(kernel, lesson.power - self.mean_)
        return None

    def watts(self, inputs: Inputs) -> Array:
        points = (self._roots(inputs) - self.centre_) / self.spread_
        parts = [self._kernel(points[part]) @ self.dual_ for part in chunks(len(points))]
        return np.asarray(np.concatenate(parts) + self.mean_)

    def _roots(self, inputs: Inputs) -> Array:
        taught = [] if inputs.taught is None else [inputs.taught]
        return compress(np.column_stack([inputs.values, *taught]))

    def _kernel(self, points: Array) -> Array:
        width = points.shape[1]
        near = np.exp(-distances(points, self.points_) / (4 * width**0.5))
        return np.asarray(near + points @ self.points_.T / width)


FAMILY = Auto
