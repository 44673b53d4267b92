"""A run's methods, and what it is measured against: its teacher and training from scratch."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from lucretius.commands.settings.training import RunSettings
from lucretius.commands.terminal import note
from lucretius.models import families
from lucretius.models.power_model import PowerModel
from lucretius.traces.provenance import Provenance
from lucretius.traces.replay import Recording, Replay
from lucretius.traces.table import digest
from lucretius.tracking.cache import BASELINE, TEACHER, shared
from lucretius.tracking.runs import Run
from lucretius.training.algorithms import (
    Method,
    Progress,
    minimal_training,
    overtrained_model,
    targeted_training,
)
from lucretius.training.evaluation import Baseline
from lucretius.training.rules import EvidenceRule, PaperRule

Stage = Callable[[str], Progress]  # the progress display of a named stage


def student_method(settings: RunSettings) -> Method:
    params = {"seed": settings.seed} | settings.student
    family = families.make(str(params.pop("name")), **params)
    stopping = settings.stopping or ("evidence" if family.name == "auto" else "paper")
    rule = EvidenceRule() if stopping == "evidence" else PaperRule(settings.repeats)
    return Method(family, rule, settings.band, settings.max_iter, settings.seed, settings.budget)


def teacher_method(settings: RunSettings) -> Method:
    default = "auto" if settings.student["name"] == "auto" else "xgb"
    return _scratch_method(settings, settings.teacher_family or default)


def teacher_of(run: Run, source: Recording, method: Method, stage: Stage) -> PowerModel:
    def train() -> PowerModel:
        note(f"Training the teacher on {Provenance.of(source.rows).platform}")
        if isinstance(method.rule, PaperRule):
            return minimal_training(source, method, stage("teacher")).model
        return overtrained_model(source, method)

    teacher, reused = shared(run, "teacher", TEACHER, *_identity(source, method), train)
    if reused:
        note(f"Reusing the teacher of {teacher.provenance.platform}")
    return teacher


def scratch_baseline(
    run: Run, pool: Recording, held_out: pd.DataFrame, settings: RunSettings, stage: Stage
) -> Baseline:
    """The paper's: Algorithm 4 with XGBoost, whichever student the port has."""
    method = replace(_scratch_method(settings, "xgb"), calibrate=False)

    def train() -> Baseline:
        return Baseline.of(minimal_training(pool, method, stage("from scratch")), held_out)

    name, inputs = _identity(pool, method, held_out=digest(held_out))
    return shared(run, "scratch", BASELINE, name, inputs, train)[0]


def same_band_baseline(
    run: Run,
    pool: Recording,
    held_out: pd.DataFrame,
    targets: dict[str, float],
    method: Method,
    stage: Stage,
) -> Baseline:
    """The port itself, but for its teacher."""
    method = replace(method, calibrate=False)

    def train() -> Baseline:
        source = Replay(pool, method.seed)
        training = targeted_training(source, None, targets, method, stage("no teacher"))
        return Baseline.of(training, held_out)

    more = {"held_out": digest(held_out), "targets": repr(sorted(targets.items()))}
    name, inputs = _identity(pool, method, **more)
    return shared(run, "same_band", BASELINE, f"{name} · band {method.band:g}", inputs, train)[0]


def _scratch_method(settings: RunSettings, name: str) -> Method:
    family = families.make(name, seed=settings.seed)
    paper = PaperRule(settings.repeats, settings.scratch_growth)
    rule = EvidenceRule() if name == "auto" else paper
    return Method(family, rule, 0.0, settings.max_iter, settings.seed)


def _identity(recording: Recording, method: Method, **more: str) -> tuple[str, dict[str, str]]:
    """A name for people, and everything that the result depends on."""
    provenance = Provenance.of(recording.rows)
    inputs = {key: str(value) for key, value in vars(method).items()} | more
    inputs |= {
        "family": f"{method.family.name} {method.family.get_params()}",
        "digest": digest(recording.rows),
        "warmup_seconds": str(sum(recording.warmup_seconds.values())),
        "power_source": provenance.power_source,
    }
    label = " · simulated" if provenance.simulated else ""
    return f"{provenance.platform} · {method.family.name}{label}", inputs
