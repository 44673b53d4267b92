"""The student that stands in for a family which cannot be fitted to so few rows."""

from typing import Self

import numpy as np
import pandas as pd

from lucretius.errors import LucretiusError
from lucretius.models.family import Family
from lucretius.models.inputs import Array, Inputs, TrainingSet


class ScaledTeacher(Family):
    """The teacher times one constant. It is not in families/, since it cannot learn alone."""

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    def learn(self, training: TrainingSet) -> None:
        self.factor_ = training.power.sum() / _taught(training.inputs).sum()

    def watts(self, inputs: Inputs) -> Array:
        return np.asarray(self.factor_ * _taught(inputs))

    def fit(self, X: pd.DataFrame, y: Array) -> Self:
        raise LucretiusError("A scaled teacher needs a teacher. Use lucretius.transfer.")

    def predict(self, X: pd.DataFrame) -> Array:
        raise LucretiusError("A scaled teacher needs a teacher. Use its model's predict.")


def _taught(inputs: Inputs) -> Array:
    assert inputs.taught is not None
    return np.asarray(np.maximum(inputs.taught, 1e-9))
