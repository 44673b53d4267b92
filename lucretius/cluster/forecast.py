"""The next window's demand, from past windows alone: Zhu's Equation 1."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lucretius.cluster.history import DAY
from lucretius.models.family import Array

METHODS = ("last_window", "yesterday", "regression")
FEWEST_ERRORS = 4  # by which a method can be judged


@dataclass(frozen=True)
class Forecast:
    demand: float
    headroom: float
    method: str
    errors: dict[str, float]  # mean absolute error over mean demand, of each method so far


class Forecaster:
    def __init__(self, demand: pd.Series, window_seconds: float, coverage: float) -> None:
        """`coverage` is the share of windows whose demand the headroom should cover."""
        self.coverage = coverage
        self.actual = np.r_[demand.to_numpy(), np.nan]
        past = pd.Series(self.actual)
        day = max(round(DAY / window_seconds), 1)
        daily = _regression(past, sorted({1, 2, day, day + 1}))
        guesses = (past.ffill().shift(), past.shift(day), daily.fillna(_regression(past, [1, 2])))
        self.guesses = np.column_stack(guesses)  # row k knows only of windows before k

    def at(self, window: int) -> Forecast:
        """By the method that has erred least before that window, with headroom from its errors."""
        misses = self.actual[:window, None] - self.guesses[:window]
        tried = np.isfinite(misses).sum(axis=0) >= FEWEST_ERRORS
        methods = np.flatnonzero(tried & np.isfinite(self.guesses[window]))
        shared = np.isfinite(misses[:, methods]).all(axis=1)
        if shared.sum() < FEWEST_ERRORS:  # gaps leave too little to compare
            methods, shared = methods[:1], np.isfinite(misses[:, 0])
        usual = max(self.actual[:window][shared].mean(), 1e-12)
        errors = abs(misses[shared][:, methods]).mean(axis=0) / usual
        best = methods[errors.argmin()]
        scale = self.guesses[:, best] + usual / 4  # busy windows err by more, but none by nothing
        margin = np.nanquantile(misses[:, best] / scale[:window], self.coverage, method="higher")
        return Forecast(
            float(self.guesses[window, best]),
            max(float(margin * scale[window]), 0.0),
            METHODS[best],
            {METHODS[method]: float(error) for method, error in zip(methods, errors, strict=True)},
        )


def _regression(demand: pd.Series, lags: list[int]) -> pd.Series:
    """Each window from those `lags` before it, by least squares on all earlier windows."""
    terms = np.column_stack([demand.shift(lag) for lag in lags] + [_level(demand)])
    known = np.isfinite(terms).all(axis=1) & demand.notna().to_numpy()
    x, y = np.where(known[:, None], terms, 0), np.where(known, demand, 0)
    inverse = np.linalg.pinv(_before(x[:, :, None] * x[:, None, :]), 1e-10, hermitian=True)
    guess = np.einsum("ki,kij,kj->k", terms, inverse, _before(x * y[:, None]))
    return pd.Series(guess).clip(lower=0).where(_before(known) >= 3 * terms.shape[1])


def _level(demand: pd.Series) -> Array:
    """A constant term of the same size as the others, whatever the unit of capacity."""
    return np.full(len(demand), demand.dropna().iloc[0] or 1.0)


def _before(values: Array) -> Array:
    """For each row, the sum of the rows before it."""
    return np.concatenate([np.zeros_like(values[:1]), values[:-1]]).cumsum(axis=0)
