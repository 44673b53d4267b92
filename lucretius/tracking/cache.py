"""Teachers and baselines are computed once, kept as runs of their own, and found again by key."""

import hashlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import TypeVar

import mlflow
import pandas as pd

from lucretius.errors import LucretiusError
from lucretius.tracking.models import load_logged, log_model
from lucretius.tracking.runs import Run, tracked
from lucretius.tracking.store import open_store
from lucretius.tracking.versions import versions
from lucretius.training.baselines import Baseline, Key, Teacher

T = TypeVar("T")


@dataclass(frozen=True)
class StoreCache:
    """The cache of `port` for one run, which gets a link to each result that it uses.

    They have an experiment of their own, which keeps the runs table to what people asked for.
    """

    user: Run
    progress: Callable[[str, str], None] = lambda stage, detail: None

    def has(self, key: Key) -> bool:
        return _find(self.user, _digest(key), str) is not None

    def teacher(self, key: Key, train: Callable[[], Teacher]) -> Teacher:
        return self._shared("teacher", key, train, _log_teacher, _load_teacher)

    def baseline(self, key: Key, train: Callable[[], Baseline]) -> Baseline:
        return self._shared("baseline", key, train, _log_baseline, _load_baseline)

    def _shared(
        self,
        kind: str,
        key: Key,
        train: Callable[[], T],
        log: Callable[[Run, T], None],
        load: Callable[[str], T],
    ) -> T:
        user, digest = self.user, _digest(key)
        with user.store.lock(digest):
            if found := _find(user, digest, load):
                user.link(key.role, found[1])
                self.progress(f"Reusing the {kind}", key.name)
                return found[0]
            value = train()
            with user.guarded():
                with tracked(open_store(shared=True), f"{kind}: {key.name}", kind) as run:
                    run.log_settings(key.inputs)
                    labels = {"key": digest, "route": key.name.split(" · ")[0]}
                    run.log_values(labels | {"power_source": key.inputs["power_source"]})
                    run.describe(
                        f"Shared by every run with the same data and settings: {key.name}."
                    )
                    log(run, value)
                user.link(key.role, run.client.get_run(run.id).info)
            return value


def _log_teacher(run: Run, teacher: Teacher) -> None:
    _log_errors(run, teacher.model.errors, "cross-validated")
    run.call("log_dict", teacher.targets, "targets.json")
    log_model(run, teacher.model)


def _load_teacher(run_id: str) -> Teacher:
    targets = mlflow.artifacts.load_dict(f"runs:/{run_id}/targets.json")
    return Teacher(load_logged(f"runs:/{run_id}/model"), targets)


def _log_baseline(run: Run, baseline: Baseline) -> None:
    seconds = sum(baseline.seconds.values())
    costs = {"collection_seconds": seconds, "fit_seconds": baseline.fit_seconds}
    run.log_values(costs)
    _log_errors(run, baseline.errors, "known")
    run.call("log_dict", asdict(baseline), "baseline.json")


def _load_baseline(run_id: str) -> Baseline:
    return Baseline(**mlflow.artifacts.load_dict(f"runs:/{run_id}/baseline.json"))


def _log_errors(run: Run, errors: Mapping[str, float], kind: str) -> None:
    values = pd.Series(errors, dtype=float)
    run.log_values({"energy_error_median": values.median(), "energy_error_mean": values.mean()})
    run.log_error({kind: values.median()})


def _digest(key: Key) -> str:
    """A result is not reused after the code that trains is edited, or a library upgraded."""
    return hashlib.sha256(repr([versions(), key.role, key.inputs]).encode()).hexdigest()[:24]


def _find(
    user: Run, key: str, load: Callable[[str], T]
) -> tuple[T, mlflow.entities.RunInfo] | None:
    with user.guarded():
        store = open_store(shared=True)
        wanted = f"tags.key = '{key}' and attributes.status = 'FINISHED'"
        for run in store.client.search_runs([store.experiment_id], wanted):
            with suppress(LucretiusError, mlflow.MlflowException, OSError):  # its files are gone
                return load(run.info.run_id), run.info
    return None
