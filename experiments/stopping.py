"""The paper's loop beside ours, over the 20 pairs of cloudsuite servers, on held-out iterations.

With --uneven, each workload's iterations are 5, 15 or 45 rows long, as real workloads' differ.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, permutations

import numpy as np
import pandas as pd

from lucretius.commands.terminal import note
from lucretius.models import families
from lucretius.traces.datasets import cloudsuite
from lucretius.traces.replay import Recording, Replay
from lucretius.training.algorithms import (
    Method,
    quiet,
    targeted_training,
)
from lucretius.training.baselines import NoCache, Teacher, trained_teacher
from lucretius.training.collected import Collected
from lucretius.training.metrics import energy_errors
from lucretius.training.rules import Check, EvidenceRule, PaperRule

PAPER = Method(families.make("xgb"), PaperRule(), calibrate=False)
AUTO = Method(families.make("auto"), EvidenceRule())


class RoundRobin(EvidenceRule):
    def choose(self, lagging: list[str], check: Check, collected: Collected) -> list[str]:
        return lagging * AUTO.max_iter  # the budget ends it


def port(teacher: Teacher, to: Recording, method: Method) -> dict[str, float]:
    pool, unseen = to.split(0.3, method.seed)
    training = targeted_training(Replay(pool, method.seed), teacher.model, teacher.targets, method)
    errors = energy_errors(unseen.rows, training.model.predict(unseen.rows))
    table = training.workloads.assign(error=errors).dropna(subset="error")
    return {
        "median error (%)": 100 * table["error"].median(),
        "mean error (%)": 100 * table["error"].mean(),
        "seconds": training.workloads["seconds"].sum(),
        "workloads": len(table),
        "met": table["met"].sum(),
        "held": (table["met"] & (table["error"] <= table["target"])).sum(),
    }


def contenders(
    paper: Teacher, auto: Teacher, to: Recording, seed: int
) -> Iterator[tuple[str, dict[str, float]]]:
    yield "xgb, the paper's loop", (baseline := port(paper, to, replace(PAPER, seed=seed)))
    ours = replace(AUTO, seed=seed)
    yield "auto, until its targets are met", port(auto, to, ours)
    timed = replace(ours, budget=baseline["seconds"])
    yield "auto, in the paper's time", port(auto, to, timed)
    yield "the same, by round-robin", port(auto, to, replace(timed, rule=RoundRobin()))


def uneven(
    auto: Teacher, to: Recording, seed: int, pair: int
) -> Iterator[tuple[str, dict[str, float]]]:
    rows = to.rows
    shuffled = np.random.default_rng([seed, pair]).permutation(sorted(set(rows["workload"])))
    lengths = dict(zip(shuffled, cycle([5, 15, 45])))
    blocks = rows.groupby("workload").cumcount() // rows["workload"].map(lengths) + 1
    recut = Recording(rows.assign(iteration=blocks), {})
    four_rounds = 4 * sum(lengths.values()) * rows["duration"].median()
    timed = replace(AUTO, seed=seed, budget=four_rounds)
    yield "by gain per second", port(auto, recut, timed)
    yield "by round-robin", port(auto, recut, replace(timed, rule=RoundRobin()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--uneven", action="store_true")
    options = parser.parse_args()
    servers = {name: Recording.of(cloudsuite.load(name), 0) for name in cloudsuite.MACHINES}
    scratch = replace(PAPER, rule=PaperRule(growth=0.3))
    teachers = {
        name: [trained_teacher(own, method, NoCache(), quiet) for method in (scratch, AUTO)]
        for name, own in servers.items()
    }
    results = []
    for pair, (source, destination) in enumerate(permutations(servers, 2)):
        note(f"{source} → {destination}")
        (paper, auto), to = teachers[source], servers[destination]
        for seed in range(options.seeds):
            ports = (
                uneven(auto, to, seed, pair)
                if options.uneven
                else contenders(paper, auto, to, seed)
            )
            results += [{"loop": name} | result for name, result in ports]
    means = pd.DataFrame(results).groupby("loop", sort=False).mean()
    means["held (%)"] = 100 * means.pop("held") / means["met"]
    means["met (%)"] = 100 * means.pop("met") / means.pop("workloads")
    print(means.round(2).to_string())


if __name__ == "__main__":
    main()
