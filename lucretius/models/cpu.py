"""Which features say how busy the CPU is."""

import logging
from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from lucretius.errors import require
from lucretius.models.inputs import Array, explained_variance

# Idle time serves as well as busy time: a line in one is a line in the other, with the same fifths.
KNOWN = (["cpu_usage"], ["cpu_user", "cpu_system"], ["cpu_idle"], ["cpu"], ["cpu_user"])


def named_cpu(features: Sequence[str], setting: str = "") -> list[str]:
    """The features whose sum is CPU use: those of the setting, those known by name, or none."""
    if not setting:
        return next((names for names in KNOWN if set(names) <= set(features)), [])
    names = [setting] if setting in features else [name.strip() for name in setting.split("+")]
    require(
        set(names) <= set(features),
        f"cpu={setting} is not a feature. Give one of {', '.join(features)}, or a sum such as a+b.",
    )
    return names


def load_weights(features: Sequence[str], values: Array) -> Array:
    """The weights that make CPU use, from 0 to 1, of such rows. All 0 if no feature tells it."""
    mask = np.isin(features, [name for name in named_cpu(features) if name != "cpu_idle"])
    use = values @ mask
    if use.min() < 0 or use.max() > 105:
        return np.zeros(len(mask))
    return np.asarray(mask / (1 if use.max() <= 1.5 else 100))  # a share, or a percentage


def cpu_mask(X: pd.DataFrame, y: Array, setting: str) -> Array:
    """1 for the columns that add up to CPU use, or else for the one that best tracks the target."""
    names = named_cpu(list(X.columns), setting)
    if not names:
        explained = explained_variance(X.to_numpy(float), np.asarray(y, float))
        names = [X.columns[int(explained.argmax())]]
        _announce(names[0])
    return np.asarray(X.columns.isin(names), float)


@cache
def _announce(name: str) -> None:
    logging.getLogger(__name__).warning(
        "No feature is CPU use, so %s, which best tracks the target, stands in for it. "
        "The setting cpu chooses another.",
        name,
    )
