"""The student of the two lowest rungs: the hardware's power curve, and that curve after readings.

It is no family, since it cannot learn from scratch. It needs no scikit-learn, which takes longer to
import than `lucretius measure` may add to a command.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from statistics import NormalDist
from typing import Any, ClassVar, Self

import numpy as np

from lucretius.errors import require
from lucretius.hardware.curve import Curve, correlation, weights
from lucretius.models.inputs import Array, Inputs

LOAD = "cpu_usage"
MOST_LOAD = 1.5  # counters are read a moment apart, so a little over 1 happens
SURPRISE, OTHER_SHAPE = 2.0, 0.5  # in a reading's deviations, and in log watts
READING = 0.5  # of the scatter among workloads: readings are of steady loads


@dataclass(frozen=True)
class LoadCurve:
    curve: Curve
    vcpus: float | None = None  # of the VM or container whose share of a host it is
    name: ClassVar[str] = "load_curve"
    history: ClassVar[int] = 0

    def watts(self, inputs: Inputs) -> Array:
        return self.curve.watts(load_of(inputs))

    def row_bounds(self, inputs: Inputs, level: float) -> tuple[Array, Array]:
        watts = self.watts(inputs)
        factor = self._factor(weights(load_of(inputs)), level)
        return watts / factor, watts * factor

    def energy_bounds(self, inputs: Inputs, seconds: Array, level: float) -> tuple[float, float]:
        joules = self.watts(inputs) * seconds
        mix = joules @ weights(load_of(inputs)) / (joules.sum() or 1)
        factor = self._factor(mix[None], level)[0]
        return float(joules.sum() / factor), float(joules.sum() * factor)

    def after(self, inputs: Inputs, power: Array) -> Self:
        """Readings are of a whole machine, whatever share of one the curve was."""
        load = load_of(inputs)
        _require_rising(load, power)
        return replace(self, curve=updated(self.curve, load, power), vcpus=None)

    def contributions(self, X: object) -> None:
        return None

    def get_params(self) -> dict[str, Any]:
        return {}

    def state(self) -> dict[str, Array]:
        return asdict(self.curve) | ({"vcpus": np.array(self.vcpus)} if self.vcpus else {})

    @classmethod
    def restored(cls, state: Mapping[str, Array]) -> Self:
        arrays = dict(state)
        vcpus = float(arrays.pop("vcpus", 0))
        return cls(Curve(**arrays), vcpus or None)

    def _factor(self, mix: Array, level: float) -> Array:
        require(0 < level < 1, f"level={level} is out of range. Give a fraction, such as 0.9.")
        return np.exp(NormalDist().inv_cdf((1 + level) / 2) * self.curve.deviation(mix))


def updated(curve: Curve, load: Array, watts: Array) -> Curve:
    """Readings outrank the description, which may be of another scope or a wrong host, so the
    curve's scale is first made vague. So is its shape, if the curve then still misses a reading.
    Rows at one load are one piece of evidence, not many.
    """
    mix = weights(load)
    repeats = np.maximum((mix @ mix.T).sum(axis=1), 1)
    deviation = READING * (mix @ curve.scatter) * repeats**0.5
    after = curve.widened(1.0).given(load, watts, deviation)
    if (np.abs(np.log(watts) - mix @ after.mean) > SURPRISE * deviation).any():
        loose = curve.covariance + OTHER_SHAPE**2 * correlation(1.0)
        return replace(curve, covariance=loose).widened(1.0).given(load, watts, deviation)
    return after


def load_of(inputs: Inputs) -> Array:
    load = inputs.values[:, inputs.names.index(LOAD)]
    require(
        not (load > MOST_LOAD).any(),
        f"{LOAD} reaches {load.max(initial=0):g}, but it is a fraction of all the machine's CPUs, "
        "from 0 to 1. If it is a percentage, divide it by 100.",
    )
    return load


def _require_rising(load: Array, watts: Array) -> None:
    """Workloads differ, so only a fall over a large step in load is surely a mistake."""
    low, high = load.argmin(), load.argmax()
    require(
        load[high] - load[low] < 0.5 or watts[high] >= watts[low],
        f"The watts fall as load rises: {watts[low]:g} W at load {load[low]:g}, and "
        f"{watts[high]:g} W at {load[high]:g}. Check that the meter is this machine's, and that "
        "each reading belongs to its load.",
    )
