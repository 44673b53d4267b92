"""A belief about a machine's watts at each CPU load, and how readings change it.

The logarithm of power at eleven loads is jointly Gaussian, and is interpolated between them. That
is a small Gaussian process (Rasmussen and Williams, 2006, §2.2): a reading updates it by
conditioning, so the curve moves most near the reading and keeps its shape elsewhere.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

ROOTS = np.linspace(0, 1, 11)
LOADS = ROOTS**2  # close together at low load, where real curves rise most steeply


def weights(load: Array) -> Array:
    """A row per load, of the weights that interpolate it from `LOADS`."""
    roots = np.sqrt(np.clip(load, 0, 1))
    return np.asarray(np.maximum(1 - np.abs(roots[:, None] - ROOTS) / ROOTS[1], 0))


def correlation(length: float) -> Array:
    """Among `LOADS`: a machine that draws more at one load does so at those near it too."""
    return np.asarray(np.exp(-np.abs(ROOTS[:, None] - ROOTS) / length))


@dataclass(frozen=True)
class Curve:
    mean: Array  # of log watts, at each of LOADS
    covariance: Array
    scatter: Array  # the deviation of log watts among workloads at one load

    @property
    def idle_watts(self) -> float:
        return float(np.exp(self.mean[0]))

    def watts(self, load: Array) -> Array:
        return np.asarray(np.exp(weights(load) @ np.maximum.accumulate(self.mean)))

    def deviation(self, mix: Array) -> Array:
        """Of the log watts of rows, or of runs: `mix` has rows of `weights`, or means of them.

        A run is one workload, so its scatter does not average out.
        """
        variance = np.einsum("ij,jk,ik->i", mix, self.covariance, mix)
        return np.asarray(np.sqrt(np.maximum(variance, 0) + (mix @ self.scatter) ** 2))

    def given(self, load: Array, watts: Array, deviation: Array) -> Self:
        """The belief after readings, whose log watts are known to within `deviation`."""
        mix = weights(load)
        shared = mix @ self.covariance
        gain = np.linalg.solve(shared @ mix.T + np.diag(deviation**2), shared).T
        mean = self.mean + gain @ (np.log(watts) - mix @ self.mean)
        return replace(self, mean=mean, covariance=self.covariance - gain @ shared)

    def widened(self, deviation: Array | float) -> Self:
        """With one more unknown, which moves log watts by `deviation` at each load."""
        along = np.broadcast_to(deviation, self.mean.shape)
        return replace(self, covariance=self.covariance + np.outer(along, along))
