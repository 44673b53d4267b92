"""What a model does away from its rows: it moves to a monotone fit, and widens its intervals.

A row is away in two ways. Its features may be further from the training rows than held-out
iterations were, as another application's are. Or its load may be outside the range that was seen.
The constants here and in monotone.py were chosen on the ports that docs/validation.md names.
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np

from lucretius.hardware import prior
from lucretius.hardware.curve import weights
from lucretius.hardware.facts import WALL
from lucretius.models.cpu import load_weights
from lucretius.models.inputs import Array, TrainingSet, even_weights
from lucretius.models.monotone import MonotoneFit
from lucretius.models.reference import even_sample

MOST_ROWS, WORKLOAD_FOLDS, QUANTILES = 3000, 8, 400
RAMP = 3.0  # a row is wholly away at this many times the distance at which it begins to be
NEAREST = 0.02  # standard deviations: no ramp begins closer in
TOLERANCE = 1.3  # the monotone fit gets a full share if its error is within this of the student's
OWN_SHAPE = 0.5  # of that share, where no teacher's examples shaped it: it is then no better
LEAST_ERROR = 0.005
# Relative standard deviations, before any evidence.
NEW_WORKLOAD = 0.25  # of another workload at a known load. It counts as one held-out workload
UNKNOWN_SHAPE = 0.3  # where power was never seen to vary and nothing says how it does
BEYOND = 0.3  # of the part of an estimate that lies outside the range that was seen


class Departure(NamedTuple):
    """How rows lie to those that the model learned from."""

    distance: Array
    watts: Array  # by the monotone fit
    beyond: Array  # the logarithm of the factor by which those are outside the range seen


@dataclass(frozen=True)
class Extrapolation(MonotoneFit):
    cpu: Array  # the weights that make CPU use, from 0 to 1, of the features
    usual_curve: Array  # the guide at `hardware.curve.LOADS`. Empty with a teacher or no CPU use
    seen: Array  # the lowest and highest watts of the monotone fit on the training rows
    error: Array  # its mean relative error there
    most_share: Array  # that distance alone can give it
    starts: Array  # the distances at which its share begins to grow, and intervals to widen
    row_scores: Array  # evenly spaced quantiles of its relative error on held-out workloads
    iteration_scores: Array
    workloads: Array
    ignorance: Array  # from 0 to 1: how little the rows, teachers and hardware say of the shape

    @classmethod
    def of(
        cls,
        training: TrainingSet,
        taught: Array | None,
        held_out: Array,
        starts: Array,
        scope: str,
        teacher_ignorance: float,
        seed: int,
    ) -> Self:
        """`taught` is the teacher's whole estimate, and `held_out` the student's, or NaN."""
        values, power, weight = (
            training.inputs.values,
            training.power,
            even_weights(training.workload),
        )
        cpu = load_weights(training.inputs.names, values)
        curves = prior.fitted()["scopes"]
        usual = curves.get(scope, curves[WALL])["curve"] if taught is None and cpu.any() else []
        guide = _guide(values, taught, cpu, np.array(usual))
        sample = even_sample(training.workload, MOST_ROWS, seed)
        fit = MonotoneFit.fit(training.take(sample), _take(guide, sample))
        watts = fit.watts(values, guide)
        error = max(np.average(np.abs(watts / power - 1), weights=weight), LEAST_ERROR)

        known, most_share = np.isfinite(held_out), 0.5
        if known.any():
            own = np.average(np.abs(held_out / power - 1)[known], weights=weight[known])
            most_share = min(1, (TOLERANCE * own / error) ** 3)
        if training.examples is None:
            most_share *= OWN_SHAPE
        unguided = 0 if len(usual) else teacher_ignorance
        return cls(
            **vars(fit),
            cpu=cpu,
            usual_curve=np.array(usual),
            seen=np.array([watts.min(), watts.max()]),
            error=np.array(error),
            most_share=np.array(most_share),
            starts=starts + NEAREST,
            **_scores(training, _on_held_out_workloads(training, guide, sample)),
            workloads=np.array(len(np.unique(training.workload))),
            ignorance=np.array(unguided * (1 - fit.breadth)),
        )

    def departure(self, values: Array, taught: Array | None, distance: Array) -> Departure:
        watts = self.watts(values, _guide(values, taught, self.cpu, self.usual_curve))
        return Departure(distance, watts, np.abs(np.log(watts / watts.clip(*self.seen))))

    def blend(self, student: Array, rows: Departure) -> Array:
        """Near its rows and within their loads, this is the student's watts exactly."""
        by_distance = self.most_share * _ramp(rows.distance / self.starts[0])
        return np.asarray(
            student + np.maximum(by_distance, self.outside(rows)) * (rows.watts - student)
        )

    def outside(self, rows: Departure) -> Array:
        """From 0 to 1: how surely each row is outside the range seen, given the fit's error."""
        errors = np.maximum(rows.beyond / self.error - 1, 0)
        return np.asarray(errors**2 / (errors**2 + 4))

    def margin(
        self, near: Array | None, watts: Array, rows: Departure, level: float, *, of_runs: bool
    ) -> Array:
        """Half the width of each row's interval, in watts. `near` is the conformal one, if any.

        With distance it moves to the error on held-out workloads. Those are few, so their
        quantile is pooled with a prior, as variances are. What lies outside the range of load
        adds an independent error.
        """
        scores = self.iteration_scores if of_runs else self.row_scores
        z = NormalDist().inv_cdf((1 + level) / 2)
        pooled = (self.workloads - 1) * np.quantile(scores, level) ** 2 + (z * NEW_WORKLOAD) ** 2
        margin = watts * np.hypot(
            np.sqrt(pooled / self.workloads), z * UNKNOWN_SHAPE * self.ignorance
        )
        if near is not None:
            margin = near + _ramp(rows.distance / self.starts[1]) * np.maximum(margin - near, 0)
        return np.asarray(np.hypot(margin, z * BEYOND * rows.beyond * watts))


def _guide(values: Array, taught: Array | None, cpu: Array, usual_curve: Array) -> Array | None:
    return weights(values @ cpu) @ usual_curve if len(usual_curve) else taught


def _take(guide: Array | None, rows: Array) -> Array | None:
    return None if guide is None else guide[rows]


def _ramp(ratio: Array) -> Array:
    """0 up to a ratio of 1, and 1 from RAMP on."""
    return np.asarray(np.log(ratio.clip(1, RAMP)) / np.log(RAMP))


def _on_held_out_workloads(training: TrainingSet, guide: Array | None, sample: Array) -> Array:
    """Each row's watts by a monotone fit to the other workloads. As measured if it is alone."""
    folds, watts = training.workload % WORKLOAD_FOLDS, training.power.copy()
    for held in (folds == fold for fold in np.unique(folds) if folds.any()):
        kept = sample[~held[sample]]
        fit = MonotoneFit.fit(training.take(kept), _take(guide, kept))
        watts[held] = fit.watts(training.inputs.values[held], _take(guide, held))
    return watts


def _scores(training: TrainingSet, watts: Array) -> dict[str, Array]:
    """Each workload has an equal part in the quantiles."""
    weight, iteration = even_weights(training.workload), training.iteration
    measured, estimated, total = (
        np.bincount(iteration, x) for x in (training.power, watts, weight)
    )
    return {
        "row_scores": _quantiles(np.abs(training.power / watts - 1), weight),
        "iteration_scores": _quantiles(np.abs(measured / estimated - 1), total),
    }


def _quantiles(scores: Array, weight: Array) -> Array:
    order = np.argsort(scores)
    below = np.cumsum(weight[order]) / weight.sum()
    return np.asarray(np.interp(np.linspace(0, 1, QUANTILES), below, scores[order]))
