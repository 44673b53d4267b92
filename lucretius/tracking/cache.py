"""Teachers and baselines are computed once, kept as runs of their own, and found again by key."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar

import mlflow
import numpy
import sklearn
import xgboost

from lucretius.errors import LucretiusError
from lucretius.models.power_model import PowerModel
from lucretius.tracking.models import load_logged, log_model
from lucretius.tracking.runs import Run, tracked
from lucretius.tracking.store import open_store
from lucretius.training.evaluation import Baseline

T = TypeVar("T")


@dataclass(frozen=True)
class Kind(Generic[T]):
    name: str
    keep: Callable[[Run, T], object]
    fetch: Callable[[str], T]  # from a run's id


TEACHER: Kind[PowerModel] = Kind(
    "teacher", log_model, lambda run_id: load_logged(f"runs:/{run_id}/model")
)
BASELINE: Kind[Baseline] = Kind(
    "baseline",
    lambda run, baseline: run.call("log_dict", asdict(baseline), "baseline.json"),
    lambda run_id: Baseline(**mlflow.artifacts.load_dict(f"runs:/{run_id}/baseline.json")),
)


def shared(
    user: Run,
    role: str,
    kind: Kind[T],
    name: str,
    inputs: dict[str, str],
    compute: Callable[[], T],
) -> tuple[T, bool]:
    """What `compute` gives for these inputs, and whether it was reused. `user` gets a link to it.

    They have an experiment of their own, which keeps the runs table to what people asked for.
    """
    key = hashlib.sha256(repr([_code(), kind.name, inputs]).encode()).hexdigest()[:24]
    with user.store.lock(key):
        if found := _find(user, kind, key):
            user.link(role, found[1])
            return found[0], True
        value = compute()
        with user.guarded():
            with tracked(open_store(shared=True), f"{kind.name}: {name}", kind.name) as run:
                run.log_settings(inputs)
                run.log_values({"key": key, "power_source": inputs["power_source"]})
                run.describe(f"Shared by every run with the same data and settings: {name}.")
                kind.keep(run, value)
            user.link(role, run.client.get_run(run.id).info)
        return value, False


@cache
def _code() -> list[str | bytes]:
    """What trains: a result is not reused after a family is edited or a library upgraded."""
    package = Path(__file__).parents[1]
    files = sorted(
        file for part in ("models", "training") for file in package.glob(f"{part}/**/*.py")
    )
    libraries = (numpy, sklearn, xgboost)
    return [file.read_bytes() for file in files] + [library.__version__ for library in libraries]


def _find(user: Run, kind: Kind[T], key: str) -> tuple[T, mlflow.entities.RunInfo] | None:
    with user.guarded():
        store = open_store(shared=True)
        wanted = f"tags.key = '{key}' and attributes.status = 'FINISHED'"
        for run in store.client.search_runs([store.experiment_id], wanted):
            with suppress(LucretiusError, mlflow.MlflowException, OSError):  # its files are gone
                return kind.fetch(run.info.run_id), run.info
    return None
