"""What every model family is: a scikit-learn regressor whose fitted state is plain arrays."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, RegressorMixin

Array = NDArray[Any]


class Family(RegressorMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """`__init__` only stores JSON-able settings, `seed` among them. `X` has named columns."""

    @abstractmethod
    def fit(self, X: pd.DataFrame, y: Array) -> Self: ...

    @abstractmethod
    def predict(self, X: pd.DataFrame) -> Array: ...

    @property
    def name(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    def contributions(self, X: pd.DataFrame) -> Array | None:
        """Exact SHAP values, a column per feature, from families that have them."""
        return None

    def state(self) -> dict[str, Array]:
        """What `fit` learned. By default, each attribute that ends in an underscore."""
        return {key: np.asarray(value) for key, value in vars(self).items() if key.endswith("_")}

    def restore(self, state: Mapping[str, Array]) -> None:
        vars(self).update({key: value for key, value in state.items() if key.endswith("_")})
