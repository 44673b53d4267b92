"""The history run again under each policy. All but foresight decide from the past alone."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lucretius.cluster.curves import KNOTS
from lucretius.cluster.fleet import Fleet, Outcome
from lucretius.cluster.forecast import FEWEST_ERRORS, Forecaster
from lucretius.cluster.optimiser import Solver, optimise
from lucretius.cluster.planning import Cluster
from lucretius.models.family import Array

_THRESHOLDS = np.arange(5, 96) / 100


@dataclass(frozen=True)
class PolicyResult:
    """What one policy did, with a row per window."""

    running: Array
    outcome: Outcome
    switches: int
    watt_hours: float  # switching included

    @property
    def violation_share(self) -> float:
        return float(self.outcome.violated.mean())


@dataclass(frozen=True)
class Backtest:
    windows: pd.DataFrame  # demand, forecast and headroom, by the time at which each ends
    records: dict[str, PolicyResult]  # plan, all_on, threshold and foresight
    threshold: float

    def energy_saved(self, policy: str) -> float:
        return 1 - self.records[policy].watt_hours / self.records["all_on"].watt_hours


def backtest(
    cluster: Cluster,
    most_windows: int,
    coverage: float,
    solver: Solver,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Backtest | None:
    """Over the latest windows that have enough history before them, if there are any."""
    fleet = cluster.fleet
    numbers = np.flatnonzero(cluster.demand.notna())[FEWEST_ERRORS + 1 :][::-1][:most_windows][::-1]
    if not len(numbers):
        return None
    forecaster = Forecaster(cluster.demand, fleet.window_seconds, coverage)
    guesses = [(guess.demand, guess.headroom) for guess in map(forecaster.at, numbers)]
    windows = pd.DataFrame(guesses, cluster.demand.index[numbers], ["forecast", "headroom"])
    windows["demand"] = demand = cluster.demand.to_numpy()[numbers]
    solved = iter(range(1, 2 * len(numbers) + 1))

    def optimised(targets: Iterable[float]) -> PolicyResult:
        running, shares = [np.ones(len(fleet.names), bool)], []
        for target in targets:
            choice = optimise(fleet, target, running[-1], solver)
            running.append(choice.running)
            shares.append(choice.shares)
            progress(next(solved), 2 * len(numbers))
        return _record(fleet, np.array(running[1:]), demand, np.array(shares))

    plan = optimised(windows["forecast"] + windows["headroom"])
    last = cluster.demand.ffill().shift().to_numpy()[numbers]
    rules = {t: _record(fleet, threshold_rule(fleet, last, t), demand) for t in _THRESHOLDS}
    # The rule is tuned with hindsight, to its least energy at no more violations than the plan's.
    threshold = min(
        rules,
        key=lambda t: (max(rules[t].violation_share, plan.violation_share), rules[t].watt_hours),
    )
    records = {
        "plan": plan,
        "all_on": _record(fleet, np.ones_like(plan.running), demand),
        "threshold": rules[threshold],
        "foresight": optimised(demand),
    }
    return Backtest(windows, records, float(threshold))


def threshold_rule(fleet: Fleet, last_demand: Array, threshold: float) -> Array:
    """The most efficient nodes that would have kept the last window's load under the threshold."""
    watts = np.array([np.interp(threshold, KNOTS, curve) for curve in fleet.watts])
    order = np.lexsort([fleet.weight * watts / fleet.capacity, ~fleet.always_on])
    needed = np.searchsorted(fleet.capacity[order].cumsum() * threshold, last_demand) + 1
    needed = np.maximum(needed, max(fleet.min_running, fleet.always_on.sum()))
    return np.asarray(np.argsort(order) < needed[:, None])


def _record(
    fleet: Fleet, running: Array, demand: Array, shares: Array | None = None
) -> PolicyResult:
    outcome = fleet.serve(running, fleet.even_shares(running) if shares is None else shares, demand)
    switches = int(np.diff(running, axis=0, prepend=True).sum())  # all nodes run at first
    watt_hours = outcome.watts.sum() * fleet.window_seconds / 3600 + switches * fleet.switch_cost
    return PolicyResult(running, outcome, switches, float(watt_hours))
