"""A blend of candidates with and without the teacher, weighted by held-out error."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd

from lucretius.models.blend import recent
from lucretius.models.blend.forest import Forest
from lucretius.models.blend.lens import Lens
from lucretius.models.blend.process import Process
from lucretius.models.blend.rows import Rows, Task
from lucretius.models.blend.shares import shares
from lucretius.models.families._settings import Seed
from lucretius.models.family import Array, Family, Inputs, Lesson
from lucretius.models.landmarks import chunks, even_sample

MOST_ROWS = 12_000
POINTS = 500
FOLDS, WORKLOAD_FOLDS = 8, 4
REACH = 3.0
PRIOR = {
    "process": 0.0,
    "forest": 0.0,
    "guided_process": 0.6,
    "residual_process": 0.2,
    "residual_forest": 0.2,
}
ALONE = {"process": 0.7, "forest": 0.3}
Candidate = Process | Forest


class Auto(Family):
    def __init__(self, seed: Seed = 0) -> None:
        self.seed = seed

    @property
    def history(self) -> int:
        return recent.HISTORY

    @property
    def shares(self) -> dict[str, float]:
        return dict(zip(map(str, self.names_), map(float, self.shares_), strict=True))

    @property
    def teacher_gain(self) -> float | None:
        return float(self.gain_) if np.isfinite(self.gain_) else None

    def fit(self, X: pd.DataFrame, y: Array) -> Self:
        rows = np.arange(len(X))
        inputs = Inputs(tuple(X), np.asarray(X, float))
        self.learn(Lesson(inputs, np.asarray(y, float), 0 * rows, rows // 15))
        return self

    def predict(self, X: pd.DataFrame) -> Array:
        return self.watts(Inputs(tuple(X), np.asarray(X, float)))

    def learn(self, lesson: Lesson) -> Array:
        chosen = even_sample(lesson.workload, MOST_ROWS, self.seed)
        self._set_bounds(lesson, chosen)
        task = self._task(lesson, chosen)
        fitted = self._candidates(task, lesson)
        names = list(fitted)
        fold, row = np.nonzero(task.held)
        fits = np.column_stack([fits[fold, row] for _, fits in fitted.values()])
        misses = fits.clip(*self.levels_) - task.level[row, None]
        weight, groups = task.weight[row], len(np.unique(lesson.iteration[chosen]))
        mixture = alone = shares(misses[:, :2], weight, np.array([*ALONE.values()]), groups)
        self.gain_ = np.array(np.nan)
        if lesson.inputs.taught is not None:
            mixture = shares(misses, weight, np.array([*PRIOR.values()]), groups)
            if (without := weight @ np.abs(misses[:, :2] @ alone)) > 0:
                self.gain_ = np.array(1 - weight @ np.abs(misses @ mixture) / without)
        self.names_, self.shares_ = np.array(names), mixture
        self.candidates = {name: fitted[name][0] for name in names if self.shares[name]}
        held_out = np.full(len(lesson.power), np.nan)
        first = fold < min(FOLDS, groups)
        held_out[chosen[row[first]]] = np.exp(fits[first].clip(*self.levels_) @ mixture)
        return held_out

    def watts(self, inputs: Inputs) -> Array:
        values, earlier, taught = self._read(inputs)
        level = np.zeros(len(values))
        for part in chunks(len(values)):
            rows = Rows(values[earlier[part]], taught[part])
            for name, share in self.shares.items():
                if share:
                    level[part] += share * self.candidates[name].level(rows).clip(*self.levels_)
        return np.exp(level)

    def state(self) -> dict[str, Array]:
        return super().state() | {
            f"{name}.{key}": array
            for name, candidate in self.candidates.items()
            for key, array in vars(candidate).items()
        }

    def restore(self, state: Mapping[str, Array]) -> None:
        super().restore(state)
        self.candidates = {}
        for name in (name for name, share in self.shares.items() if share):
            arrays = {k.partition(".")[2]: v for k, v in state.items() if k.startswith(f"{name}.")}
            self.candidates[name] = (Forest if name.endswith("forest") else Process)(**arrays)

    def _set_bounds(self, lesson: Lesson, chosen: Array) -> None:
        values = lesson.inputs.values[chosen]
        samples = [values, lesson.examples.values] if lesson.examples else [values]
        ends = np.vstack([np.quantile(sample, [0.01, 0.99], axis=0) for sample in samples])
        low, high = ends.min(axis=0), ends.max(axis=0)
        self.bounds_ = np.array([low - (REACH - 1) * (high - low), low + REACH * (high - low)])
        self.bounds_[0] = np.where(low >= 0, self.bounds_[0].clip(0), self.bounds_[0])
        low, high = np.log([lesson.power.min(), lesson.power.max()])
        self.taught_ = np.array([-20.0, 20.0])
        span = 0.0
        if (known := (lesson.examples or lesson.inputs).taught) is not None:
            span = np.ptp(np.log(np.quantile(known, [0.01, 1]).clip(1e-9)))
        self.levels_ = np.array([min(low - 0.05, high - span), max(high + 0.1, low + span)])
        self.step_ = np.array(recent.usual_step(lesson.inputs.times))

    def _read(self, inputs: Inputs) -> tuple[Array, Array, Array]:
        count = len(inputs.values)
        earlier = recent.earlier_rows(count, inputs.times, float(self.step_))
        taught = np.zeros(count) if inputs.taught is None else np.log(inputs.taught.clip(1e-3))
        return inputs.values.clip(*self.bounds_), earlier, taught

    def _task(self, lesson: Lesson, chosen: Array) -> Task:
        values, earlier, taught = self._read(lesson.inputs)
        rows = Rows(values[earlier[chosen]], taught[chosen])
        lesson = lesson.take(chosen)
        weight = 1 / np.bincount(lesson.workload)[lesson.workload]
        by_workload = replace(lesson, iteration=lesson.workload)
        splits = [lesson.folds(FOLDS, self.seed), by_workload.folds(WORKLOAD_FOLDS, self.seed)]
        held = [folds == fold for folds in splits if folds.any() for fold in np.unique(folds)]
        points = even_sample(lesson.workload, POINTS, self.seed)
        held_ = np.array(held, bool).reshape(-1, len(chosen))
        return Task(rows, np.log(lesson.power), weight / weight.mean(), held_, points, self.seed)

    def _candidates(self, task: Task, lesson: Lesson) -> dict[str, tuple[Candidate, Array]]:
        fitted: dict[str, tuple[Candidate, Array]] = {
            "process": Process.fit(task, Lens.own(task)),
            "forest": Forest.fit(task, slope=0.0),
        }
        if lesson.inputs.taught is not None:
            examples = lesson.examples or lesson.inputs.take(task.points)
            values, _, levels = self._read(examples)
            lens = Lens.taught(task, values, levels)
            fitted["guided_process"] = Process.fit(task, lens)
            fitted["residual_process"] = Process.fit(task, lens, residual=True)
            fitted["residual_forest"] = Forest.fit(task, slope=1.0)
        return fitted


FAMILY = Auto
