"""How often 90% intervals hold the measured value, on cloudsuite's servers.

Each server is ported from the one before it. Three workloads are kept unseen, and of the others
the port gets a few iterations. It is judged on other iterations. Figures are percentages, averaged
over workloads and then ports. The error is per row. Widths are medians, as a share of the estimate.
"""

import argparse
from collections.abc import Iterator

import numpy as np
import pandas as pd

import lucretius
from lucretius.traces.datasets import cloudsuite
from lucretius.traces.table import ITERATION, training_rows

BUDGETS = (2, 4, 16)  # iterations of each known workload, or half of those that it has
UNSEEN, JUDGED = 3, 8  # workloads, and iterations of each


def holds(model: lucretius.PowerModel, run: pd.DataFrame) -> tuple[bool, float]:
    """Whether the run's energy is within its interval, and that interval's relative width."""
    low, high = model.energy_interval(run)
    return bool(low <= run["power"] @ run["duration"] <= high), 2 * (high - low) / (high + low)


def judge(model: lucretius.PowerModel, rows: pd.DataFrame) -> dict[str, float]:
    watts, low, high, unfamiliar = model.estimate(rows)
    covered, widths = np.transpose([holds(model, run) for _, run in rows.groupby("iteration")])
    return {
        "error": np.mean(np.abs(watts / rows["power"] - 1)),
        "rows covered": rows["power"].between(low, high).mean(),
        "row width": np.median((high - low) / watts),
        "iterations covered": covered.mean(),
        "energy width": np.median(widths),
        "runs covered": holds(model, rows)[0],
        "unfamiliar": unfamiliar.mean(),
    }


def ports(
    teacher: lucretius.PowerModel, rows: pd.DataFrame, student: str, seed: int
) -> Iterator[dict[str, object]]:
    rng = np.random.default_rng(seed)
    unseen = rng.permutation(sorted(set(rows["workload"])))[:UNSEEN]
    draw = pd.Series(rng.random(len(rows))[rows.groupby(ITERATION).ngroup()], rows.index)
    turn = draw.groupby(rows["workload"]).rank(method="dense")
    half = turn.groupby(rows["workload"]).transform("max") // 2
    judged = rows[(turn > half) & (turn <= half + JUDGED)]
    for budget in BUDGETS:
        given = rows[(turn <= half.clip(upper=budget)) & ~rows["workload"].isin(unseen)]
        model = lucretius.transfer(teacher, given, student, seed)
        for workload, held_out in judged.groupby("workload"):
            kind = "unseen" if workload in unseen else "known"
            yield {"workloads": kind, "iterations": budget, **judge(model, held_out)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--student", default="auto")
    parser.add_argument("--seeds", type=int, default=2)
    args = parser.parse_args()
    traces = [training_rows(cloudsuite.load(machine)) for machine in cloudsuite.MACHINES]
    results: list[dict[str, object]] = []
    for number, rows in enumerate(traces):
        print(f"Porting to {cloudsuite.MACHINES[number]}", flush=True)
        teacher = lucretius.train(traces[number - 1], args.student)
        for seed in range(args.seeds):
            results += ports(teacher, rows, args.student, number * args.seeds + seed)
    table = 100 * pd.DataFrame(results).groupby(["workloads", "iterations"]).mean()
    print(table.round(1).to_string(), cloudsuite.CREDIT, sep="\n")


if __name__ == "__main__":
    main()
