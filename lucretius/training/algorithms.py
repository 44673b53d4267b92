"""Algorithms 2 to 5 of Raskind, Babakol and Liu, "Portable Power Modeling with Transfer Learning
on JVM-Based Applications". Algorithm 1 is `Collected.run` and `PaperRule.validate`.
"""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from statistics import median

import pandas as pd

from lucretius.models.family import Family
from lucretius.models.fitting import fit, validated
from lucretius.models.power_model import PowerModel
from lucretius.traces.replay import Recording, Replay
from lucretius.traces.source import Source
from lucretius.training.collected import Collected
from lucretius.training.rules import Check, Rule


@dataclass(frozen=True)
class Method:
    family: Family
    rule: Rule
    band: float = 0.02
    max_iter: int = 256
    seed: int = 0
    budget: float | None = None  # seconds of collection to spend, whatever the targets
    calibrate: bool = True  # a baseline, which nobody keeps, needs no intervals


@dataclass(frozen=True)
class Round:
    number: int
    errors: pd.Series  # by workload
    met: int
    iterations: int
    collection_seconds: float
    fit_seconds: float


@dataclass(frozen=True)
class Training:
    model: PowerModel  # refitted on all that was collected
    rows: pd.DataFrame
    workloads: pd.DataFrame  # loop_error, spread, target, met, iterations, seconds, stopped_because
    rounds: list[Round]
    fit_seconds: float  # of CPU, so that other load on the machine does not count

    @property
    def loop_errors(self) -> dict[str, float]:
        """What the loop saw when it stopped. A teacher's are the targets of the paper's port."""
        return _errors(self.workloads["loop_error"])


OnRound = Callable[[Round], None]


def quiet(_: Round) -> None:
    pass


def targeted_training(
    source: Source,
    teacher: PowerModel | None,
    errors: Mapping[str, float],
    method: Method,
    on_round: OnRound = quiet,
) -> Training:
    """Algorithm 2: run each workload until its error is within the band of its entry in `errors`.

    With a teacher and its errors, this is Algorithm 5. A workload with no entry gets the median of
    the others.
    """
    usual = median(errors.values() or [0.0])
    targets = pd.Series({name: errors.get(name, usual) + method.band for name in source.workloads})
    collected = Collected(source, method.max_iter, method.budget)
    collected.run(source.workloads)
    rounds: list[Round] = []
    fitting = _Stopwatch()
    while True:
        with fitting:
            rows, seed = collected.rows, (method.seed, len(rounds))
            check = method.rule.validate(teacher, rows, method.family, seed)
        collected.end_silent(rows)
        seen = check.table.reindex(targets.index)
        met = seen["bound"] <= targets
        iterations = sum(map(len, collected.costs.values()))
        costs = (collected.seconds, fitting.seconds)
        rounds.append(Round(len(rounds) + 1, seen["error"], int(met.sum()), iterations, *costs))
        on_round(rounds[-1])
        if not _collect_more(collected, met, check, method):
            break
    collected.report_losses()
    with fitting:
        model = _final_model(teacher, rows, check, method)
    table = _outcomes(collected, seen, targets, met)
    return Training(model, rows, table, rounds, fitting.seconds)


def overtraining(source: Source, method: Method) -> tuple[pd.DataFrame, Check]:
    """Algorithm 3: the errors that `max_iter` iterations of everything allow."""
    rows = Collected(source, method.max_iter).exhaust().rows
    return rows, method.rule.validate(None, rows, method.family, [method.seed])


def minimal_training(recording: Recording, method: Method, on_round: OnRound = quiet) -> Training:
    """Algorithm 4: from scratch to Algorithm 3's errors, with no band."""
    _, check = overtraining(Replay(recording, method.seed), method)
    source, exact = Replay(recording, method.seed), replace(method, band=0.0, budget=None)
    return targeted_training(source, None, _errors(check.table["error"]), exact, on_round)


def overtrained_model(recording: Recording, method: Method) -> tuple[PowerModel, dict[str, float]]:
    """Algorithm 3's model and errors: the teacher where no bound could ever meet a band of 0."""
    rows, check = overtraining(Replay(recording, method.seed), method)
    return _final_model(None, rows, check, method), _errors(check.table["error"])


def _collect_more(collected: Collected, met: pd.Series, check: Check, method: Method) -> bool:
    """Workloads may end when asked, so choose again until one runs or none is left."""
    while lagging := [name for name in collected.open if method.budget or not met[name]]:
        if collected.run(method.rule.choose(lagging, check, collected)):
            return True
    return False


def _final_model(
    teacher: PowerModel | None, rows: pd.DataFrame, check: Check, method: Method
) -> PowerModel:
    if check.model:
        return check.model
    if method.calibrate:
        return validated(teacher, rows, method.family)[0]
    return fit(teacher, rows, method.family)


def _errors(errors: pd.Series) -> dict[str, float]:
    return {str(name): float(error) for name, error in errors.dropna().items()}


def _outcomes(
    collected: Collected, seen: pd.DataFrame, targets: pd.Series, met: pd.Series
) -> pd.DataFrame:
    reasons = pd.Series(collected.ended, index=targets.index, dtype=str)
    columns = {
        "loop_error": seen["error"],
        "spread": seen["spread"],
        "target": targets,
        "met": met,
        "iterations": {name: len(costs) for name, costs in collected.costs.items()},
        "seconds": {name: float(sum(costs)) for name, costs in collected.costs.items()},
        "stopped_because": reasons.fillna("it met its target"),
    }
    return pd.DataFrame(columns).rename_axis("workload")


class _Stopwatch:
    seconds = 0.0

    def __enter__(self) -> None:
        self.seconds -= time.thread_time()

    def __exit__(self, *_: object) -> None:
        self.seconds += time.thread_time()
