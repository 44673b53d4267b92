"""Zhu's Equations 2 and 3 as one mixed-integer linear programme.

    minimise  Σ weight · watts(load) · window  +  penalty · max(0, response − SLA)
              +  switch_cost · nodes started or stopped

Each node has a chain of variables that never rises: enter segment 1 (the node runs), fill of
segment 1, enter segment 2, fill of segment 2, and so on. Entering is 0 or 1, so segments of the
power curve fill in order, whatever its shape. Two more variables close the list: the time past
the SLA, and a constant 1 that keeps the objective, and so the gap, true.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from lucretius.cluster.curves import KNOTS, MAX_LOAD
from lucretius.cluster.fleet import Fleet
from lucretius.errors import require
from lucretius.models.family import Array

_WIDTHS = np.diff(KNOTS)
_LINKS = 2 * len(_WIDTHS)


@dataclass(frozen=True)
class Solver:
    gap: float = 1e-3  # stop once the plan is proved to be within this share of the best
    seconds: float = 50.0


@dataclass(frozen=True)
class Choice:
    running: Array
    shares: Array  # of the demand
    cost: float  # Equation 2, in watt-hours
    gap: float


@contextmanager
def _without_output() -> Iterator[None]:
    """HiGHS prints a stray debugging line now and then, whatever its options say."""
    stdout, nowhere = os.dup(1), os.open(os.devnull, os.O_WRONLY)
    try:
        os.dup2(nowhere, 1)
        yield
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)
        os.close(nowhere)


@_without_output()
def optimise(fleet: Fleet, demand: float, was_running: Array, solver: Solver) -> Choice:
    """The cheapest way to carry the demand, or as much of it as all nodes can."""
    total = fleet.capacity.sum()
    demand = float(np.clip(demand, 1e-4 * total, MAX_LOAD * total))
    size = fleet.capacity / demand
    hours = fleet.weight * fleet.window_seconds / 3600
    cost = _row(
        fleet,
        running=hours * fleet.watts[:, 0] + fleet.switch_cost * np.where(was_running, -1, 1),
        fills=hours[:, None] * np.diff(fleet.watts),
        excess=fleet.sla.penalty * fleet.sla.response_seconds,
        constant=fleet.switch_cost * was_running.sum(),
    )
    slopes = np.diff(fleet.watts) / _WIDTHS
    integral = _row(fleet, running=1)
    _chains(integral)[:, 2::2] = np.diff(slopes) < 0  # a dearer segment waits its turn unasked
    result = milp(
        cost,
        integrality=integral,
        bounds=Bounds(
            _row(fleet, running=fleet.always_on, constant=1),
            np.r_[np.ones(len(cost) - 2), np.inf, 1],
        ),
        constraints=[
            LinearConstraint(_rises(len(size)), ub=0),
            LinearConstraint(_row(fleet, fills=np.outer(size, _WIDTHS)), 1, 1),
            LinearConstraint(_row(fleet, running=1), lb=fleet.min_running),
            LinearConstraint(_response_rows(fleet, size), ub=1),
        ],
        options={"mip_rel_gap": solver.gap, "time_limit": solver.seconds},
    )
    require(
        result.x is not None,
        f"The solver found no plan: {result.message} Raise time_limit, or plan fewer nodes.",
    )
    running = _chains(result.x)[:, 0] > 0.5
    work = running * size * (_chains(result.x)[:, 1::2].clip(0, 1) @ _WIDTHS)
    return Choice(running, work / work.sum(), result.fun, result.mip_gap)


def _response_rows(fleet: Fleet, size: Array) -> Array:
    """Response time less the excess, as a share of the SLA. `size` is capacity over demand."""
    delays = fleet.response.delays / fleet.sla.response_seconds
    if fleet.sla.queue == "node":
        return _row(fleet, fills=np.outer(size, np.diff(delays)), excess=-1)
    # At the mean load of the running nodes, it is the largest of one line per segment.
    slopes = np.diff(delays) / _WIDTHS
    lines = zip(delays[:-1] - slopes * KNOTS[:-1], slopes, strict=True)
    return np.array([_row(fleet, running=a * size, excess=-1, constant=b) for a, b in lines])


def _row(
    fleet: Fleet,
    running: Array | float = 0,
    fills: Array | float = 0,
    excess: float = 0,
    constant: float = 0,
) -> Array:
    row: Array = np.r_[np.zeros(len(fleet.names) * _LINKS), excess, constant]
    _chains(row)[:, 0], _chains(row)[:, 1::2] = running, fills
    return row


def _chains(row: Array) -> Array:
    return row[:-2].reshape(-1, _LINKS)


def _rises(nodes: int) -> sparse.sparray:
    steps = sparse.kron(sparse.eye_array(nodes), np.diff(np.eye(_LINKS), axis=0), format="csr")
    steps.eliminate_zeros()
    return sparse.hstack([steps, sparse.csr_array((steps.shape[0], 2))])
