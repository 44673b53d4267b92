"""Features that are really the target. A model that used one would need the meter for ever."""

import logging
import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_METER_WORDS = {
    "power", "watt", "watts", "energy", "joule", "joules", "uj", "wh", "kwh", "rapl", "amps",
}  # fmt: skip
_SETTING_WORDS = {"bias", "cap", "limit", "mode", "policy", "state", "pstate"}
_UNITS = np.array([1e-6, 1e-3, 1, 1e3, 1e6, 1 / 3.6, 1 / 3600, 1 / 3.6e6])  # per watt or joule
_SAMPLE, _FEWEST = 500, 10
log = logging.getLogger(__name__)


def without_leaks(trace: pd.DataFrame, features: list[str]) -> pd.DataFrame:
    """The trace, in time order, less features that are named or behave as a meter's readings."""
    leaks = {name: "its name is that of a meter's reading" for name in features if _named(name)}
    if "power" in trace:
        leaks |= _by_values(trace, [name for name in features if name not in leaks])
    for name, reason in leaks.items():
        log.warning("Left out the column %s as a feature: %s.", name, reason)
    return trace.drop(columns=list(leaks))


def _named(name: str) -> bool:
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}
    in_meter_units = re.search(r"[(\[][mk]?(w|j|wh)[)\]]$", name.lower())
    return bool(words & _METER_WORDS or in_meter_units) and not words & _SETTING_WORDS


def _by_values(trace: pd.DataFrame, features: list[str]) -> dict[str, str]:
    at = np.arange(1, len(trace), len(trace) // _SAMPLE + 1)
    columns = ["power", "duration", *features]
    now, before = (trace.iloc[rows][columns].to_numpy(float) for rows in (at, at - 1))
    joules, joules_before = now[:, 0] * now[:, 1], before[:, 0] * before[:, 1]
    leaks = {}
    for name, values, earlier in zip(features, now.T[2:], before.T[2:], strict=True):
        if _same(values, now[:, 0]) or _same(values, joules):
            leaks[name] = "it repeats the power column"
        elif _same(values - earlier, joules) or _same(values - earlier, joules_before):
            leaks[name] = "it counts the energy that the power column adds up to"
    return leaks


def _same(values: NDArray[np.float64], target: NDArray[np.float64]) -> bool:
    """Whether the values are the target in some unit, give or take a power supply's losses.

    An honest feature may predict power exactly, but not in proportion: idle machines draw power.
    """
    usable = np.isfinite(values) & np.isfinite(target) & (target > 0)
    values, target = values[usable], target[usable]
    if len(values) < _FEWEST or np.mean(values > 0) < 0.9:
        return False
    low, ratio, high = np.quantile(values / target, [0.1, 0.5, 0.9])
    least, usual, most = np.quantile(target, [0.1, 0.5, 0.9])
    steady = (high - low) / ratio < min(0.1, 0.25 * (most - least) / usual)
    return bool(steady and np.isclose(ratio, _UNITS, rtol=0.25, atol=0).any())
