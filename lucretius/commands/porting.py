"""The stages of a run, on a recording or on live JVMs."""

import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from lucretius.commands import references
from lucretius.commands.live import live_source
from lucretius.commands.settings.training import RunSettings
from lucretius.commands.terminal import note
from lucretius.models.power_model import PowerModel
from lucretius.traces.replay import Recording, Replay
from lucretius.traces.source import Source
from lucretius.traces.table import training_rows
from lucretius.traces.writing import write_recording
from lucretius.tracking.runs import Run
from lucretius.training.algorithms import Method, Progress, Round, Training, student_training
from lucretius.training.collected import Collected
from lucretius.training.evaluation import Baseline, Port, evaluate


@dataclass
class Porting:
    settings: RunSettings
    method: Method
    run: Run
    out: Path
    source: Recording | None
    teacher: PowerModel | None  # where it was given, and not a source
    verbose: bool
    seconds: dict[str, float] = field(default_factory=dict)  # of each stage
    _abandoned: bool = False

    def replayed(self, destination: Recording) -> Port:
        settings = self.settings
        pool, unseen = destination.split(settings.holdout, settings.seed)
        compare = settings.baselines is not False and bool(self.source or self.teacher)
        baselines = {}
        # Algorithm 4 is the longest stage and needs no teacher, so it gets the second core.
        with ThreadPoolExecutor(1) as background:
            try:
                scratch = background.submit(self._scratch, pool, unseen.rows) if compare else None
                self._train_teacher()
                training = self._port(Replay(pool, settings.seed))
                if scratch:
                    baselines["same_band"] = self._same_band(pool, unseen.rows)
                    baselines["scratch"] = scratch.result()
            finally:
                self._abandoned = True
        return self._evaluate(training, unseen.rows, baselines)

    def live(self) -> Port:
        settings = self.settings
        self._train_teacher()
        with live_source(settings, self.teacher.features if self.teacher else None) as source:
            training = self._port(source)
            note("Collecting iterations to hold out")
            with self._timed("held_out"):
                unseen = Collected(source, settings.live_holdout).exhaust().rows
            rows = [training.rows]
            if compare := bool(settings.baselines and self.teacher):
                note(f"Collecting max_iter={settings.max_iter} iterations for the baselines")
                rows.append(Collected(source, settings.max_iter).exhaust().rows)
            write_recording(pd.concat([*rows, unseen]), self.out / "trace.csv")
        self.run.log_files([self.out / "trace.csv"], self.out)
        self.run.log_trace(training.rows, training.model.provenance.platform, "destination")
        baselines = {}
        if compare:
            recorded = training.rows.groupby("workload")["duration"].sum()
            warmup = (training.workloads["seconds"] - recorded).dropna().clip(lower=0)
            pool = Recording(training_rows(pd.concat(rows)), warmup.to_dict())
            baselines["scratch"] = self._scratch(pool, unseen)
            baselines["same_band"] = self._same_band(pool, unseen)
        return self._evaluate(training, unseen, baselines)

    def _train_teacher(self) -> None:
        if self.source:
            method = references.teacher_method(self.settings)
            with self._timed("teacher"):
                self.teacher = references.teacher_of(self.run, self.source, method, self._progress)

    def _port(self, source: Source) -> Training:
        stage = "port" if self.teacher else "training"
        with self._timed("port"):
            training = student_training(source, self.teacher, self.method, self._progress(stage))
        training.model.save(self.out / "model")
        return training

    def _scratch(self, pool: Recording, unseen: pd.DataFrame) -> Baseline:
        with self._timed("scratch"):
            return references.scratch_baseline(
                self.run, pool, unseen, self.settings, self._progress
            )

    def _same_band(self, pool: Recording, unseen: pd.DataFrame) -> Baseline:
        targets = self.teacher.errors if self.teacher else {}
        with self._timed("same_band"):
            return references.same_band_baseline(
                self.run, pool, unseen, targets, self.method, self._progress
            )

    def _evaluate(
        self, training: Training, unseen: pd.DataFrame, baselines: dict[str, Baseline]
    ) -> Port:
        source = self.source.rows if self.source else None
        with self._timed("evaluation"):
            return evaluate(training, unseen, baselines, source, self.settings.seed)

    def _progress(self, stage: str) -> Progress:
        every = 1 if stage in ("port", "training") else 10

        def show(now: Round) -> None:
            if self._abandoned:
                raise CancelledError
            if self.verbose and now.number % every == 0:
                error = "–" if now.errors.isna().all() else f"{now.errors.median():.2%}"
                note(
                    f"{stage:>12}  round {now.number:<3} {now.met} of {len(now.errors)} workloads "
                    f"on target, median error {error}, {now.iterations} iterations"
                )

        return show

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[stage] = time.perf_counter() - start
