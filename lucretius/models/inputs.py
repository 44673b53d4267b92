"""Rows as a student sees them, and what it learns from."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Inputs:
    """Rows as a student sees them. No value is missing."""

    names: tuple[str, ...]
    values: Array
    times: Array | None = None
    taught: Array | None = None  # the teacher's watts

    @property
    def X(self) -> pd.DataFrame:
        return pd.DataFrame(self.values, columns=list(self.names))

    def take(self, rows: Array) -> Self:
        times, taught = (None if part is None else part[rows] for part in (self.times, self.taught))
        return replace(self, values=self.values[rows], times=times, taught=taught)


@dataclass(frozen=True)
class TrainingSet:
    """What a student learns from. Workloads and iterations are numbered from 0 across the trace."""

    inputs: Inputs
    power: Array
    workload: Array
    iteration: Array
    examples: Inputs | None = None  # the teacher's landmarks, with its watts at them

    def take(self, rows: Array) -> Self:
        parts = (self.power[rows], self.workload[rows], self.iteration[rows])
        return type(self)(self.inputs.take(rows), *parts, self.examples)

    def folds(self, count: int, seed: int) -> Array:
        """A fold for each row. Iterations stay whole, and each workload's are dealt out evenly."""
        _, first, iteration = np.unique(self.iteration, return_index=True, return_inverse=True)
        order = np.lexsort((np.random.default_rng(seed).random(len(first)), self.workload[first]))
        return np.asarray(order.argsort()[iteration] % count)
