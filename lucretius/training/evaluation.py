"""A port, judged on iterations that its loop never saw, beside the alternatives to it."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from lucretius.errors import LucretiusError
from lucretius.models.power_model import PowerModel
from lucretius.training.algorithms import Training
from lucretius.training.baselines import Baseline
from lucretius.training.importance import importances
from lucretius.training.metrics import energy_errors, row_errors

LEVEL = 0.9
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Port:
    """What `port` gives: above all the `model`, and the `metrics` of result.json."""

    model: PowerModel
    metrics: dict[str, float | None]
    training: Training = field(repr=False)
    held_out: pd.DataFrame = field(repr=False)  # with a column `predicted`
    workloads: pd.DataFrame = field(repr=False)
    importances: pd.DataFrame = field(repr=False)
    trace: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)  # held-out rows too
    stage_seconds: dict[str, float] = field(default_factory=dict, repr=False)


def evaluate(
    training: Training,
    held_out: pd.DataFrame,
    baselines: Mapping[str, Baseline],
    source: pd.DataFrame | None,
    seed: int,
) -> Port:
    """`baselines` may hold `scratch` (Algorithm 4) and `same_band`."""
    model = training.model
    if model.teacher and _has_seen(model.teacher, held_out):
        log.warning("The teacher learned from this recording, so held-out errors look too good.")
    watts = model.predict(held_out)
    table = training.workloads.assign(
        error=energy_errors(held_out, watts),
        interval_mape=row_errors(held_out, watts),
        mae_watts=(watts - held_out["power"]).abs().groupby(held_out["workload"]).mean(),
        mean_watts=_mean_watts(training.rows),
        source_mean_watts=np.nan if source is None else _mean_watts(source),
        **_naive_errors(training, held_out),
    )
    for name, baseline in baselines.items():
        for column in ("seconds", "iterations", "errors"):
            table[f"{name}_{column.replace('errors', 'error')}"] = getattr(baseline, column)
    port = Port(
        model,
        {},
        training,
        held_out[["workload", "iteration", "duration", "power"]].assign(predicted=watts),
        table,
        importances(model, training.rows, seed),
    )
    return replace(port, metrics=_metrics(port, baselines) | _coverage(training, held_out))


def _has_seen(model: PowerModel, rows: pd.DataFrame) -> bool:
    """Whether many of the rows, among those that occur just once, are ones that it kept."""
    kept = set(map(tuple, model.landmarks.values)) if model.landmarks else set()
    single = rows[list(model.features)].drop_duplicates(keep=False).to_numpy(float)
    repeats = sum(tuple(row) in kept for row in single)
    seen = repeats >= 10 and len(single) > 0.9 * len(rows)
    return seen or bool(model.teacher and _has_seen(model.teacher, rows))


def _naive_errors(training: Training, held_out: pd.DataFrame) -> dict[str, pd.Series | float]:
    """The teacher as it is, and times the constant that makes the collected energy right."""
    teacher, rows = training.model.teacher, training.rows
    if teacher is None:
        return {"naive_error": np.nan, "scaled_error": np.nan}
    scale = (rows["power"] @ rows["duration"]) / (teacher.predict(rows) @ rows["duration"])
    watts = teacher.predict(held_out)
    return {
        "naive_error": energy_errors(held_out, watts),
        "scaled_error": energy_errors(held_out, scale * watts),
    }


def _metrics(port: Port, baselines: Mapping[str, Baseline]) -> dict[str, float | None]:
    table, rows = port.workloads, port.held_out
    miss = (rows["predicted"] - rows["power"]).abs()
    seconds = table["seconds"].sum() + port.training.fit_seconds
    promised = table[table["met"] & table["error"].notna()]
    values = {
        "energy_error_median": table["error"].median(),
        "energy_error_mean": table["error"].mean(),
        "loop_energy_error_median": table["loop_error"].median(),
        "interval_mape": (miss / rows["power"]).mean(),
        "mae_watts": miss.mean(),
        "naive_energy_error_median": table["naive_error"].median(),
        "scaled_energy_error_median": table["scaled_error"].median(),
        "collection_seconds": table["seconds"].sum(),
        "fit_seconds": port.training.fit_seconds,
        "iterations": table["iterations"].sum(),
        "workloads": len(table),
        "workloads_met": table["met"].sum(),
        "workloads_met_held_out": (promised["error"] <= promised["target"]).sum(),
        "teacher_gain": port.training.model.teacher_gain,
    }
    for name, metric in {"scratch": "speedup", "same_band": "speedup_same_band"}.items():
        known = name in baselines
        values[metric] = baselines[name].total_seconds / seconds if known else None
        values[f"{name}_energy_error_median"] = table[f"{name}_error"].median() if known else None
    return {name: None if pd.isna(value) else float(value) for name, value in values.items()}


def _coverage(training: Training, held_out: pd.DataFrame) -> dict[str, float | None]:
    with suppress(LucretiusError):  # too few iterations to calibrate on
        low, high = training.model.predict_interval(held_out, LEVEL)
        if len(held_out):
            inside = held_out["power"].between(low, high).mean()
            width = ((high - low) / held_out["power"]).mean()
            return {"interval_coverage": float(inside), "interval_width": float(width)}
    return {"interval_coverage": None, "interval_width": None}


def _mean_watts(rows: pd.DataFrame) -> pd.Series:
    return rows.groupby("workload")["power"].mean()
