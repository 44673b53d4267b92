"""Time to plan 100 and 1,000 unlike nodes from their files, and the plan's optimality gap.

The nodes are the simulated example's, each with a capacity and a weight of its own. The baseline
is the threshold rule at the highest threshold that meets the SLA for the same demand.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from lucretius.cluster.backtest import threshold_rule
from lucretius.cluster.example import KINDS, write_example
from lucretius.cluster.fleet import Fleet
from lucretius.cluster.optimiser import Solver, optimise
from lucretius.cluster.planning import next_plan
from lucretius.cluster.spec import read_spec
from lucretius.commands.plan import open_cluster
from lucretius.commands.settings.data import ReadOptions


def rule_cost(fleet: Fleet, demand: float) -> float:
    """Equation 2 for the rule's nodes, starting from all on."""
    costs = []
    for threshold in np.arange(50, 96) / 100:
        running = threshold_rule(fleet, np.array([demand]), threshold)
        outcome = fleet.serve(running, fleet.even_shares(running), np.array([demand]))
        if not outcome.violated[0]:
            energy = outcome.watts[0] @ fleet.weight * fleet.window_seconds / 3600
            costs.append(energy + fleet.switch_cost * np.sum(~running))
    return float(min(costs))


def measure(file: Path, count: int) -> None:
    rng = np.random.default_rng(0)
    spec = read_spec(file)
    nodes = [
        spec.nodes[number].model_copy(
            update={
                "capacity": spec.nodes[number].capacity * rng.uniform(0.8, 1.2),
                "weight": rng.uniform(0.8, 1.2),
            }
        )
        for number in rng.permutation(len(spec.nodes))[:count]
    ]
    cpu, wall = time.process_time(), time.perf_counter()
    cluster = open_cluster(spec.model_copy(update={"nodes": nodes}), file.parent, ReadOptions())
    reading = time.process_time() - cpu
    plan = next_plan(cluster, 0.95, Solver())
    print(
        f"{count:,} nodes: {time.process_time() - cpu:.1f} s CPU "
        f"({time.perf_counter() - wall:.1f} s wall) from files to plan, of which "
        f"{reading:.1f} s for histories and curves; gap {plan.choice.gap:.3%}"
    )
    for queue, load in (("node", 0.2), ("node", 0.6), ("cluster", 0.6)):
        fleet = replace(cluster.fleet, sla=spec.sla.model_copy(update={"queue": queue}))
        demand, cpu = load * fleet.capacity.sum(), time.process_time()
        choice = optimise(fleet, demand, cluster.running, Solver())
        print(
            f"  solver alone at {load:.0%} load, queue={queue}: {time.process_time() - cpu:.1f} s, "
            f"gap {choice.gap:.3%}, cost {choice.cost / rule_cost(fleet, demand):.1%} of the rule",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nodes", nargs="*", type=int, default=[100, 1000])
    counts = parser.parse_args().nodes
    with tempfile.TemporaryDirectory() as folder:
        file = write_example(Path(folder), seed=0, copies=max(counts) // len(KINDS) + 1)
        for count in counts:
            measure(file, count)


if __name__ == "__main__":
    main()
