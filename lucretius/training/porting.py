"""The whole protocol: a teacher, its port, the baselines, and the test on held-out iterations."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import pandas as pd
from sklearn.base import clone

from lucretius.errors import require
from lucretius.models import families
from lucretius.models.family import Family
from lucretius.models.power_model import PowerModel
from lucretius.traces.replay import Recording, Replay
from lucretius.traces.source import Source
from lucretius.traces.table import training_rows
from lucretius.training.algorithms import Method, OnRound, Round, Training, targeted_training
from lucretius.training.baselines import (
    Baseline,
    Cache,
    NoCache,
    Teacher,
    same_band_baseline,
    scratch_baseline,
    trained_teacher,
)
from lucretius.training.collected import Collected
from lucretius.training.evaluation import Port, evaluate
from lucretius.training.rules import EvidenceRule, PaperRule
from lucretius.training.sides import Recorded, sides_of

Progress = Callable[[str, str], None]  # a stage, and how far it has come


def port(
    source: Recorded | Source | PowerModel | None,
    destination: Recorded | Source,
    *,
    student: str | Family = "auto",
    teacher_family: str | Family | None = None,
    band: float = 0.02,
    max_iter: int = 256,
    budget: float | None = None,
    stopping: str | None = None,
    repeats: int = 1,
    warmup: int = 5,
    holdout: float = 0.3,
    live_holdout: int = 3,
    baselines: bool | None = None,
    scratch_growth: float = 0.3,
    seed: int = 0,
    cache: Cache | None = None,
    progress: Progress | None = None,
) -> Port:
    """Port a power model from `source` to `destination`, and test it on held-out iterations.

        result = lucretius.port("old.csv", "new.csv", student="xgb")
        print(result.metrics["energy_error_median"])
        result.model.save("new-model")

    Each side is a trace, the path of one, or a `Source` that runs iterations on demand. `source`
    may also be a model or its folder, or None to train from scratch. The keywords are the
    settings of `lucretius run`. Nothing is written, to the disk or to MLflow.
    """
    require(0 <= band < 1, f"band={band} is out of range. Give a fraction: 2% is band=0.02.")
    require(0 < holdout < 1, f"holdout={holdout} is out of range. Give a share, such as 0.3.")
    require(budget is None or budget > 0, f"budget={budget} is out of range. Give seconds.")
    for name, count in {"max_iter": max_iter, "repeats": repeats}.items():
        require(count >= 1, f"{name}={count} is out of range. Give 1 or more.")
    require(
        stopping in (None, "paper", "evidence"),
        f"There is no stopping rule {stopping!r}. Choose paper or evidence.",
    )

    def from_scratch(chosen: str | Family) -> Method:
        family = _seeded(chosen, seed)
        rule = EvidenceRule() if family.name == "auto" else PaperRule(repeats, scratch_growth)
        return Method(family, rule, 0.0, max_iter, seed)

    family = _seeded(student, seed)
    by_evidence = stopping == "evidence" if stopping else family.name == "auto"
    rule = EvidenceRule() if by_evidence else PaperRule(repeats)
    stages = _Stages(
        Method(family, rule, band, max_iter, seed, budget),
        from_scratch(teacher_family or ("auto" if family.name == "auto" else "xgb")),
        from_scratch("xgb"),  # the paper's baseline, whichever student the port has
        cache or NoCache(),
        progress or (lambda stage, detail: None),
    )
    if isinstance(source, Source):
        source = stages.record(source)
    sides = sides_of(source, destination, warmup)
    if isinstance(sides.destination, Recording):
        pool, held_out = sides.destination.split(holdout, seed)
        compare = baselines is not False and source is not None
        return stages.on_recording(sides.source, pool, held_out.rows, compare)
    compare = bool(baselines) and source is not None
    return stages.live(sides.source, sides.destination, live_holdout, compare)


@dataclass
class _Stages:
    student: Method
    teacher: Method
    scratch: Method
    cache: Cache
    progress: Progress
    seconds: dict[str, float] = field(default_factory=dict)
    abandoned: bool = False

    def record(self, source: Source) -> Recording:
        """The teacher starts with Algorithm 3, which needs `max_iter` iterations of everything."""
        self.progress("teacher", f"collecting {self.teacher.max_iter} iterations of each workload")
        return Recording(training_rows(Collected(source, self.teacher.max_iter).exhaust().rows), {})

    def on_recording(
        self,
        source: Recording | PowerModel | None,
        pool: Recording,
        held_out: pd.DataFrame,
        compare: bool,
    ) -> Port:
        baselines = {}
        # Algorithm 4 is the longest stage and needs no teacher, so it gets the second core.
        with ThreadPoolExecutor(1) as background:
            try:
                scratch = background.submit(self._scratch, pool, held_out) if compare else None
                teacher = self._teacher(source)
                training = self._port(Replay(pool, self.student.seed), teacher)
                if scratch and teacher:
                    baselines["same_band"] = self._same_band(pool, held_out, teacher)
                    baselines["scratch"] = scratch.result()
            finally:
                self.abandoned = True
        return self._evaluate(source, training, pool.rows, held_out, baselines)

    def live(
        self,
        source: Recording | PowerModel | None,
        destination: Source,
        holdout: int,
        compare: bool,
    ) -> Port:
        teacher = self._teacher(source)
        training = self._port(destination, teacher)
        self.progress("held out", f"collecting {holdout} more iterations of each workload")
        with self._timed("held_out"):
            held_out = Collected(destination, holdout).exhaust().rows
        rows, baselines = training.rows, {}
        if compare and teacher:
            most = self.student.max_iter
            self.progress("baselines", f"collecting {most} more iterations of each workload")
            rows = pd.concat([rows, Collected(destination, most).exhaust().rows], ignore_index=True)
            recorded = training.rows.groupby("workload")["duration"].sum()
            warmup = (training.workloads["seconds"] - recorded).dropna().clip(lower=0)
            pool = Recording(training_rows(rows), dict(warmup.items()))
            baselines["scratch"] = self._scratch(pool, held_out)
            baselines["same_band"] = self._same_band(pool, held_out, teacher)
        return self._evaluate(source, training, rows, held_out, baselines)

    def _teacher(self, source: Recording | PowerModel | None) -> Teacher | None:
        if not isinstance(source, Recording):
            return Teacher(source, source.errors) if source else None
        self.progress("teacher", f"learning from {len(source.rows):,} rows of the source")
        with self._timed("teacher"):
            return trained_teacher(source, self.teacher, self.cache, self._on_round("teacher"))

    def _port(self, destination: Source, teacher: Teacher | None) -> Training:
        """Algorithm 5. With no teacher, the band alone is each workload's target."""
        model, targets = (teacher.model, teacher.targets) if teacher else (None, {})
        on_round = self._on_round("port" if teacher else "training")
        with self._timed("port"):
            return targeted_training(destination, model, targets, self.student, on_round)

    def _scratch(self, pool: Recording, held_out: pd.DataFrame) -> Baseline:
        on_round = self._on_round("from scratch")
        with self._timed("scratch"):
            return scratch_baseline(pool, held_out, self.scratch, self.cache, on_round)

    def _same_band(self, pool: Recording, held_out: pd.DataFrame, teacher: Teacher) -> Baseline:
        on_round = self._on_round("no teacher")
        with self._timed("same_band"):
            return same_band_baseline(
                pool, held_out, teacher.targets, self.student, self.cache, on_round
            )

    def _evaluate(
        self,
        source: Recording | PowerModel | None,
        training: Training,
        rows: pd.DataFrame,
        held_out: pd.DataFrame,
        baselines: dict[str, Baseline],
    ) -> Port:
        source_rows = source.rows if isinstance(source, Recording) else None
        with self._timed("evaluation"):
            result = evaluate(training, held_out, baselines, source_rows, self.student.seed)
        trace = pd.concat([rows, held_out], ignore_index=True)
        return replace(result, trace=trace, stage_seconds=self.seconds)

    def _on_round(self, stage: str) -> OnRound:
        def report(now: Round) -> None:
            if self.abandoned:
                raise CancelledError
            error = "–" if now.errors.isna().all() else f"{now.errors.median():.2%}"
            self.progress(
                stage,
                f"round {now.number}, {now.met} of {len(now.errors)} workloads on target, "
                f"median error {error}, {now.iterations} iterations",
            )

        return report

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[stage] = time.perf_counter() - start


def _seeded(family: str | Family, seed: int) -> Family:
    made: Family = families.make(family) if isinstance(family, str) else clone(family)
    made.set_params(seed=made.get_params()["seed"] or seed)
    return made
