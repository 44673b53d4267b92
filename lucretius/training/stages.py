"""The stages of `port`, in the order in which a recording or a live source needs them."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import pandas as pd

from lucretius.models.fitting import validated
from lucretius.traces.replay import Recording, Replay
from lucretius.traces.source import Source
from lucretius.traces.table import training_rows
from lucretius.training.algorithms import Method, OnRound, Round, Training, targeted_training
from lucretius.training.baselines import (
    Baseline,
    Cache,
    Teacher,
    same_band_baseline,
    scratch_baseline,
    trained_teacher,
)
from lucretius.training.collected import Collected
from lucretius.training.evaluation import Delivered, Port, evaluate
from lucretius.training.sides import TeacherSide
from lucretius.training.unseen import unseen_watts

Progress = Callable[[str, str], None]  # a stage, and how far it has come


@dataclass
class Stages:
    student: Method
    teacher: Method
    scratch: Method
    refit: bool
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
        source: TeacherSide,
        pool: Recording,
        held_out: pd.DataFrame,
        compare: bool,
    ) -> Port:
        # The baselines take as long as the teacher and its port, so they get the second core.
        with ThreadPoolExecutor(1) as background:
            try:
                started = {}
                if compare:
                    started["scratch"] = background.submit(self._scratch, pool, held_out)
                teacher = self._teacher(source)
                if compare and teacher:
                    same_band = background.submit(self._same_band, pool, held_out, teacher)
                    started["same_band"] = same_band
                training = self._port(Replay(pool, self.student.seed), teacher)
                rows = pool.rows if self.refit else training.rows
                delivered = self._deliver(source, training, rows, held_out)
                baselines = {name: future.result() for name, future in started.items()}
            finally:
                self.abandoned = True
        return self._evaluate(source, training, delivered, held_out, baselines)

    def live(
        self,
        source: TeacherSide,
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
        delivered = self._deliver(source, training, rows if self.refit else training.rows, held_out)
        result = self._evaluate(source, training, delivered, held_out, baselines)
        return replace(result, trace=pd.concat([rows, held_out], ignore_index=True))

    def _teacher(self, source: TeacherSide) -> Teacher | None:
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

    def _deliver(
        self, source: TeacherSide, training: Training, rows: pd.DataFrame, held_out: pd.DataFrame
    ) -> Delivered:
        model, family, seed = training.model, self.student.family, self.student.seed
        self.progress("model", f"learning from {len(rows):,} rows, and testing on unseen workloads")
        with self._timed("delivery"):
            if len(rows) > len(training.rows) or not model.calibration:
                model = validated(model.teacher, rows, family)[0]
        with self._timed("unseen"):
            watts = unseen_watts(source, self.teacher.family, rows, held_out, family, seed)
        return Delivered(model, rows, watts)

    def _evaluate(
        self,
        source: TeacherSide,
        training: Training,
        delivered: Delivered,
        held_out: pd.DataFrame,
        baselines: dict[str, Baseline],
    ) -> Port:
        taught = source.rows if isinstance(source, Recording) else None
        with self._timed("evaluation"):
            result = evaluate(training, delivered, held_out, baselines, taught, self.student.seed)
        return replace(result, stage_seconds=self.seconds)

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
