"""Backtests of a cluster of the five cloudsuite servers: measured power under a simulated load.

Each server's model and mixes of features come from its measured trace. The data set has no
daily load, so the demand is the bundled example's, once for each seed.
"""

import argparse

import numpy as np
import pandas as pd

from lucretius import train
from lucretius.cluster.backtest import backtest
from lucretius.cluster.curves import KNOTS, Response, power_curve
from lucretius.cluster.example import daily_load
from lucretius.cluster.fleet import Fleet
from lucretius.cluster.history import load_of
from lucretius.cluster.optimiser import Solver
from lucretius.cluster.planning import Cluster
from lucretius.cluster.spec import Sla
from lucretius.models.family import Array
from lucretius.traces.datasets import cloudsuite
from lucretius.traces.provenance import Provenance

CPUS = {
    "opteron-6140": 16,
    "opteron-6234": 24,
    "xeon-e5-2640": 32,
    "xeon-e5-2650": 32,
    "xeon-x5650": 24,
}
HOURS, BACKTESTED = 14 * 24, 7 * 24


def curve(machine: str) -> Array:
    trace = cloudsuite.load(machine)
    loads = load_of(trace, None)
    watts = power_curve(train(trace, "xgb"), trace, loads)
    shown = ", ".join(f"{np.interp(at, KNOTS, watts):.0f} W at {at:.0%}" for at in (0, 0.5, 0.95))
    print(f"{machine}: {shown}; highest load measured {loads.max():.0%}", flush=True)
    return watts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    seeds = parser.parse_args().seeds
    print(cloudsuite.CREDIT)
    fleet = Fleet(
        names=tuple(CPUS),
        capacity=np.array(list(CPUS.values()), float),
        weight=np.ones(len(CPUS)),
        always_on=np.zeros(len(CPUS), bool),
        watts=np.array([curve(machine) for machine in CPUS]),
        response=Response(0.05),
        sla=Sla(response_seconds=0.2, penalty=100_000),
        window_seconds=3600,
        switch_cost=10,
    )
    rows = []
    for seed in range(seeds):
        seconds = np.arange(HOURS) * 3600.0
        demand = daily_load(seconds, np.random.default_rng(seed)) * fleet.capacity.sum()
        cluster = Cluster(fleet, pd.Series(demand, seconds), fleet.weight > 0, Provenance())
        past = backtest(cluster, BACKTESTED, 0.95, Solver())
        assert past
        for policy, record in past.records.items():
            saved, violated = 100 * past.energy_saved(policy), 100 * record.violation_share
            rows.append((policy, saved, violated, record.switches))
        lead = past.energy_saved("plan") - past.energy_saved("threshold")
        print(f"seed {seed}: threshold {past.threshold:.0%}, the plan saves {lead:+.2%} more")
    table = pd.DataFrame(rows, columns=["policy", "energy saved %", "violations %", "switches"])
    print("Models of measured wall power, under SIMULATED load. Means over seeds:")
    print(table.groupby("policy", sort=False).mean().round(1))


if __name__ == "__main__":
    main()
