"""The nodes as arrays, and what comes of giving them load."""

from dataclasses import dataclass

import numpy as np

from lucretius.cluster.curves import KNOTS, MAX_LOAD, Response
from lucretius.cluster.spec import Sla
from lucretius.models.family import Array

_ROUNDING = 1e-5  # the solver's tolerance, with room to spare


@dataclass(frozen=True)
class Outcome:
    """A row per window. `loads` and `watts` have a column per node."""

    loads: Array
    watts: Array
    response: Array
    unserved: Array  # demand that the running nodes have no room for
    violated: Array


@dataclass(frozen=True)
class Fleet:
    names: tuple[str, ...]
    capacity: Array
    weight: Array
    always_on: Array
    watts: Array  # a row per node, a column per knot
    response: Response
    sla: Sla
    window_seconds: float
    switch_cost: float = 0.0
    min_running: int = 1

    def even_shares(self, running: Array) -> Array:
        """The shares that load all running nodes alike."""
        sizes = running * self.capacity
        return np.asarray(sizes / sizes.sum(axis=-1, keepdims=True))

    def serve(self, running: Array, shares: Array, demand: Array) -> Outcome:
        """Split each window's demand by the shares. What a node cannot take spills over."""
        limit = running * self.capacity * MAX_LOAD
        work = np.minimum(shares * demand[:, None], limit)
        room, left = limit - work, np.maximum(demand - work.sum(axis=1), 0)
        spilled = np.minimum(left, room.sum(axis=1))
        work += room * _ratio(spilled, room.sum(axis=1))[:, None]
        loads = work / self.capacity
        curves = zip(loads.T, self.watts, strict=True)
        watts = running * np.column_stack([np.interp(at, KNOTS, curve) for at, curve in curves])
        response = self.response.at(work.sum(axis=1) / (running @ self.capacity))  # Equation 3
        if self.sla.queue == "node":  # never less than that, and the same when loads are alike
            by_task = _ratio((work * self.response.at(loads)).sum(axis=1), work.sum(axis=1))
            response = np.maximum(response, by_task)
        unserved = np.where(left - spilled > _ROUNDING * demand, left - spilled, 0)
        violated = (response > self.sla.response_seconds * (1 + _ROUNDING)) | (unserved > 0)
        return Outcome(loads, watts, response, unserved, violated)


def _ratio(part: Array, whole: Array) -> Array:
    return np.asarray(part / np.where(whole > 0, whole, 1))
