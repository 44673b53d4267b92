"""What every model family is: a scikit-learn regressor whose fitted state is plain arrays."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, RegressorMixin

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


class Family(RegressorMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """`__init__` only stores JSON-able settings, `seed` among them. `X` has named columns."""

    @abstractmethod
    def fit(self, X: pd.DataFrame, y: Array) -> Self: ...

    @abstractmethod
    def predict(self, X: pd.DataFrame) -> Array: ...

    @property
    def name(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    @property
    def history(self) -> int:
        """How many earlier rows `watts` looks at."""
        return 0

    def learn(self, training: TrainingSet) -> Array | None:
        """Fit power less the teacher's watts, as the paper does.

        A family that validates itself on the way returns its held-out watts for each row.
        """
        taught = training.inputs.taught
        self.fit(training.inputs.X, training.power if taught is None else training.power - taught)
        return None

    def watts(self, inputs: Inputs) -> Array:
        """The whole estimate after `learn`, the teacher's part included."""
        own = self.predict(inputs.X)
        return own if inputs.taught is None else own + inputs.taught

    def contributions(self, X: pd.DataFrame) -> Array | None:
        """Exact SHAP values, a column per feature, from families that have them."""
        return None

    def state(self) -> dict[str, Array]:
        """What `fit` learned. By default, each attribute that ends in an underscore."""
        return {key: np.asarray(value) for key, value in vars(self).items() if key.endswith("_")}

    def restore(self, state: Mapping[str, Array]) -> None:
        self.__dict__.update({key: value for key, value in state.items() if key.endswith("_")})
