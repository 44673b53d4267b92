"""Each candidate's share of the blend, from its errors on rows that it did not see."""

import numpy as np
from scipy.optimize import nnls

from lucretius.models.family import Array

DOUBT = 2.0
STEPS = 12


def shares(misses: Array, weight: Array, prior: Array, groups: int) -> Array:
    """The mixture of the columns with least absolute error, drawn towards the prior.

    The pull weakens as the independent groups of rows grow in number.
    """
    mixture = prior = prior / prior.sum()
    weight = weight / weight.sum()
    for _ in range(STEPS if misses.any() else 0):  # iteratively reweighted least squares
        miss = np.abs(misses @ mixture)
        error = max(weight @ miss, 1e-9)
        rows = misses * np.sqrt(weight / error / np.maximum(miss, 0.1 * error))[:, None]
        pull = np.sqrt(DOUBT / groups)
        design = np.vstack([rows, pull * np.eye(len(prior)), np.full(len(prior), 1e3)])
        mixture = nnls(design, np.r_[np.zeros(len(rows)), pull * prior, 1e3])[0]
    mixture = np.where(mixture > 0.02, mixture, 0)
    return np.asarray(mixture / mixture.sum())
