"""Features that moved too little to be a cause of power, such as the memory in use.

One that drifts while the load rises fits the rows as well as the load does. Its slope is then
huge, and the next day's slightly different value throws the estimate to its limits.
"""

from dataclasses import replace

import numpy as np

from lucretius.models.cpu import named_cpu
from lucretius.models.inputs import TrainingSet, explained_variance

STEEPEST = 4.0  # percent of power for each percent of a cause. A CPU's frequency comes nearest: 3
NEEDED = 0.5  # a steady feature is kept if it explains this much more variance than any other


def with_steady_features_fixed(training: TrainingSet) -> TrainingSet:
    """Each steady feature is made a constant, from which no family learns. CPU use never is."""
    names, values, power = training.inputs.names, training.inputs.values, training.power
    mean = values.mean(axis=0)
    steady = STEEPEST * values.std(axis=0) * power.mean() < power.std() * np.abs(mean)
    steady &= ~np.isin(names, [*named_cpu(names), "cpu_idle"])
    explained = explained_variance(values, power)
    steady &= explained < NEEDED + explained[~steady].max(initial=0)
    inputs = replace(training.inputs, values=np.where(steady, np.median(values, axis=0), values))
    return replace(training, inputs=inputs)
