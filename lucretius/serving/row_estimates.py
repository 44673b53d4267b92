"""Estimates for rows that come one at a time, equal to those for the whole trace."""

from collections import deque

import numpy as np
import pandas as pd

from lucretius.collection.sensors import Row
from lucretius.models.curve import LoadCurve
from lucretius.models.inputs import Inputs
from lucretius.serving.estimates import Estimator


class RowEstimator:
    def __init__(self, estimator: Estimator) -> None:
        self._estimator = estimator
        self.columns = ["timestamp", "duration", *estimator.model.features]
        self._index = pd.Index(self.columns, dtype=object)  # quicker to select from than Arrow text
        self._recent: deque[list[float]] = deque(maxlen=estimator.model.history + 1)

    def add(self, row: Row) -> dict[str, float]:
        """What `Estimator.rows` gives, for a row that has a value in each of `columns`."""
        model, values = self._estimator.model, [row[name] for name in self.columns]
        if isinstance(model.student, LoadCurve):  # a DataFrame would cost more than the estimate
            inputs = Inputs(model.features, np.array([values[2:]]))
            low, high = model.student.row_bounds(inputs, self._estimator.level)
            found = {"watts": model.student.watts(inputs), "watts_low": low, "watts_high": high}
            found["unfamiliar"] = np.zeros(1)
        else:
            self._recent.append(values)
            found = self._estimator.rows(pd.DataFrame(np.array(self._recent), columns=self._index))
        return {name: float(column[-1]) for name, column in found.items()}
