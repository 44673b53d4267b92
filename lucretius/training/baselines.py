"""What a port starts from and is measured against: its teacher, and training from scratch.

Many ports need the same ones, so each is asked of a cache, under all that it depends on.
"""

import hashlib
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol, Self

import pandas as pd

from lucretius.models.family import Family
from lucretius.models.power_model import PowerModel
from lucretius.traces.provenance import Provenance
from lucretius.traces.replay import Recording, Replay
from lucretius.traces.table import digest
from lucretius.training.algorithms import (
    Method,
    OnRound,
    Training,
    minimal_training,
    overtrained_model,
    targeted_training,
)
from lucretius.training.metrics import energy_errors
from lucretius.training.rules import PaperRule


@dataclass(frozen=True)
class Teacher:
    model: PowerModel
    targets: dict[str, float]  # the error of each workload, which its port must come near


@dataclass(frozen=True)
class Baseline:
    """What training from scratch cost and reached, as plain data that runs can share."""

    fit_seconds: float
    seconds: dict[str, float]
    iterations: dict[str, int]
    errors: dict[str, float]  # held out

    @classmethod
    def of(cls, training: Training, held_out: pd.DataFrame) -> Self:
        errors = energy_errors(held_out, training.model.predict(held_out))
        costs = training.workloads
        return cls(
            training.fit_seconds,
            {str(name): float(value) for name, value in costs["seconds"].items()},
            {str(name): int(value) for name, value in costs["iterations"].items()},
            {str(name): float(value) for name, value in errors.items()},
        )

    @property
    def total_seconds(self) -> float:
        return sum(self.seconds.values()) + self.fit_seconds


@dataclass(frozen=True)
class Key:
    role: str  # teacher, scratch or same_band
    name: str  # for people
    inputs: dict[str, str]  # everything that the result depends on


class Cache(Protocol):
    """Gives what `train` gave for this key before, or calls it."""

    def has(self, key: Key) -> bool: ...

    def teacher(self, key: Key, train: Callable[[], Teacher]) -> Teacher: ...

    def baseline(self, key: Key, train: Callable[[], Baseline]) -> Baseline: ...


class NoCache:
    def has(self, key: Key) -> bool:
        return False

    def teacher(self, key: Key, train: Callable[[], Teacher]) -> Teacher:
        return train()

    def baseline(self, key: Key, train: Callable[[], Baseline]) -> Baseline:
        return train()


def trained_teacher(source: Recording, method: Method, cache: Cache, on_round: OnRound) -> Teacher:
    """By Algorithm 4, or by Algorithm 3 under a rule whose bounds never meet a band of 0."""

    def train() -> Teacher:
        if isinstance(method.rule, PaperRule):
            training = minimal_training(source, method, on_round)
            return Teacher(training.model, training.loop_errors)
        return Teacher(*overtrained_model(source, method))

    return cache.teacher(_key("teacher", source, method), train)


def scratch_baseline(
    pool: Recording, held_out: pd.DataFrame, method: Method, on_round: OnRound
) -> tuple[Key, Callable[[], Baseline]]:
    """The paper's: Algorithm 4 on the destination. Gives its key, and what trains it."""
    method = replace(method, calibrate=False)
    key = _key("scratch", pool, method, held_out=digest(held_out))
    return key, lambda: Baseline.of(minimal_training(pool, method, on_round), held_out)


def same_band_baseline(
    pool: Recording,
    held_out: pd.DataFrame,
    targets: Mapping[str, float],
    method: Method,
    on_round: OnRound,
) -> tuple[Key, Callable[[], Baseline]]:
    """The port itself, but for its teacher."""

    def train() -> Baseline:
        training = targeted_training(Replay(pool, method.seed), None, targets, method, on_round)
        return Baseline.of(training, held_out)

    more = {"held_out": digest(held_out), "targets": repr(sorted(targets.items()))}
    key = _key("same_band", pool, method, **more)
    return replace(key, name=f"{key.name} · band {method.band:g}"), train


def _key(role: str, recording: Recording, method: Method, **more: str) -> Key:
    provenance = Provenance.of(recording.rows)
    inputs = {name: str(value) for name, value in vars(method).items()} | more
    inputs |= {
        "family": f"{method.family.name} {method.family.get_params()}",
        "family_code": _source_digest(method.family),
        "digest": digest(recording.rows),
        "warmup_seconds": str(sum(recording.warmup_seconds.values())),
        "power_source": provenance.power_source,
    }
    label = " · simulated" if provenance.simulated else ""
    return Key(role, f"{provenance.platform} · {method.family.name}{label}", inputs)


def _source_digest(family: Family) -> str:
    """A family from outside may be edited between two runs, with no change of version."""
    file = getattr(inspect.getmodule(type(family)), "__file__", None)
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()[:16] if file else ""
