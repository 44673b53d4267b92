"""A fitted model: features in; watts, intervals and joules out."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from lucretius.errors import LucretiusError, require
from lucretius.models import storage
from lucretius.models.conformal import ConformalIntervals
from lucretius.models.curve import LoadCurve
from lucretius.models.inputs import Array, Inputs
from lucretius.models.reference import ReferenceSet
from lucretius.traces.provenance import Provenance
from lucretius.traces.table import as_frame, as_trace

if TYPE_CHECKING:  # a load curve does without scikit-learn, which is slow to import
    from lucretius.models.family import Family

LARGEST = 1e30  # tree libraries work in 32-bit floats


class Estimate(NamedTuple):
    watts: Array
    low: Array
    high: Array
    unfamiliar: Array


@dataclass(frozen=True, eq=False)
class PowerModel:
    features: tuple[str, ...]
    student: "Family | LoadCurve"
    teacher: "PowerModel | None" = field(repr=False)
    provenance: Provenance
    errors: dict[str, float] = field(default_factory=dict)  # by workload: the next port's targets
    idle_watts: float = 0.0  # the lowest steady power that it was trained on
    landmarks: ReferenceSet | None = field(default=None, repr=False)
    calibration: ConformalIntervals | None = field(default=None, repr=False)
    notes: tuple[str, ...] = ()  # what was assumed, for whoever is shown its watts
    interval: float | None = None  # the usual seconds per row of its training rows, if known

    @property
    def rung(self) -> str:
        """How much it knows of its machine: `hardware`, `readings`, `calibrated` or `ported`."""
        if isinstance(self.student, LoadCurve):
            return "readings" if self.teacher else "hardware"
        learned = self.teacher and not isinstance(self.teacher.student, LoadCurve)
        return "ported" if learned else "calibrated"

    @property
    def history(self) -> int:
        """How many earlier rows an estimate looks at, where the frame has `timestamp`."""
        return self.student.history + (self.teacher.history if self.teacher else 0)

    @property
    def teacher_gain(self) -> float | None:
        """The share of cross-validated error that the teacher saved, where that is known."""
        return getattr(self.student, "teacher_gain", None)

    @property
    def weights(self) -> dict[str, float]:
        """Each candidate's share of an `auto` model. Empty for other families."""
        return getattr(self.student, "shares", {})

    def predict(self, frame: pd.DataFrame) -> Array:
        """Watts per row, or NaN where a value is missing. Features are matched by name."""
        inputs, whole = read_inputs(frame, self.features)
        return _spread(self._watts(inputs), whole)

    def predict_interval(self, frame: pd.DataFrame, level: float = 0.9) -> tuple[Array, Array]:
        """Low and high watts per row, between which that share of measurements should fall."""
        estimate = self.estimate(frame, level)
        return estimate.low, estimate.high

    def estimate(self, frame: pd.DataFrame, level: float = 0.9) -> Estimate:
        """`predict`, `predict_interval` and `unfamiliar` in one pass."""
        inputs, whole = read_inputs(frame, self.features)
        if isinstance(self.student, LoadCurve):
            bounded = self._watts(inputs), *self.student.row_bounds(inputs, level)
            watts, low, high = (_spread(part, whole) for part in bounded)
            return Estimate(watts, low, high, ~whole)
        landmarks, calibration = self._calibrated()
        watts, around = self._watts(inputs), landmarks.around(inputs.values)
        margin = calibration.row_margin(watts, around, level)
        parts = watts, np.maximum(watts - margin, 0), watts + margin, around.distance
        watts, low, high, distance = (_spread(part, whole) for part in parts)
        return Estimate(watts, low, high, ~(distance <= calibration.reach))

    def energy_interval(self, frame: pd.DataFrame, level: float = 0.9) -> tuple[float, float]:
        """Low and high joules of the frame as one run, or NaN if a value is missing."""
        inputs, whole = read_inputs(frame, self.features)
        seconds = as_trace(frame)["duration"].to_numpy(float)
        if isinstance(self.student, LoadCurve):
            bounds = self.student.energy_bounds(inputs, seconds[whole], level)
            return bounds if whole.all() else (np.nan, np.nan)
        landmarks, calibration = self._calibrated()
        watts = self._watts(inputs)
        margin = calibration.run_margin(watts, landmarks.around(inputs.values), level)
        low, high = (_spread(bound, whole) @ seconds for bound in (watts - margin, watts + margin))
        return float(np.maximum(low, 0)), float(high)

    def unfamiliar(self, frame: pd.DataFrame) -> Array:
        """Whether each row is unlike any that the model was trained on, or lacks a value."""
        inputs, whole = read_inputs(frame, self.features)
        if isinstance(self.student, LoadCurve):  # it knows every load, as well as its range says
            return ~whole
        landmarks, calibration = self._calibrated()
        return ~(_spread(landmarks.around(inputs.values).distance, whole) <= calibration.reach)

    def teach(self, inputs: Inputs) -> Inputs:
        """The rows with this model's watts beside them, as its student sees them."""
        own = self.teacher.teach(inputs) if self.teacher else inputs
        return Inputs(inputs.names, inputs.values, inputs.times, self.student.watts(own))

    def save(self, folder: str | Path) -> None:
        """Write the model and its teachers. Only an empty folder or a model is replaced."""
        storage.write(Path(folder), self._saved())

    @classmethod
    def load(cls, folder: str | Path) -> "PowerModel":
        chain = storage.read(Path(folder))
        try:
            model = cls._from_saved(chain)
            model._rehearse()
        except (LucretiusError, ImportError):
            raise
        except Exception as error:  # checksums can be recomputed, so the parts may still not fit
            raise storage.damaged(Path(folder), repr(error)) from error
        return model

    def _watts(self, inputs: Inputs) -> Array:
        if not len(inputs.values):
            return np.empty(0)
        watts = self.student.watts(self.teacher.teach(inputs) if self.teacher else inputs)
        return np.clip(watts, 0, LARGEST)

    def _rehearse(self) -> None:
        """One estimate, so that parts which do not fit together fail now rather than in use."""
        inputs = Inputs(self.features, np.zeros((1, len(self.features))))
        if not np.isfinite(self._watts(inputs)).all():
            raise ValueError("it gives no finite estimate")
        if self.landmarks and self.calibration:
            self.landmarks.around(inputs.values)
            if self.calibration.misses.shape != self.landmarks.values.shape[:1]:
                raise ValueError("its calibration is another model's")

    def _calibrated(self) -> tuple[ReferenceSet, ConformalIntervals]:
        if self.landmarks is None or self.calibration is None:
            raise LucretiusError(
                "This model was not calibrated on held-out iterations, so it cannot say how far "
                "to trust it. Port it to a trace of your own."
            )
        return self.landmarks, self.calibration

    def _saved(self) -> list[storage.SavedModel]:
        facts = {
            "features": self.features,
            "family": self.student.name,
            "params": self.student.get_params(),
            "provenance": asdict(self.provenance),
            "errors": {str(w): float(e) for w, e in self.errors.items() if np.isfinite(e)},
            "idle_watts": self.idle_watts,
            "notes": self.notes,
            "interval": self.interval,
        }
        parts = {
            "student": self.student.state(),
            "landmarks": asdict(self.landmarks) if self.landmarks else {},
            "calibration": asdict(self.calibration) if self.calibration else {},
        }
        arrays = {f"{part}.{key}": array for part in parts for key, array in parts[part].items()}
        return [storage.SavedModel(facts, arrays), *(self.teacher._saved() if self.teacher else [])]

    @classmethod
    def _from_saved(cls, chain: list[storage.SavedModel]) -> "PowerModel":
        facts = chain[0].facts
        parts: dict[str, dict[str, Array]] = {"student": {}, "landmarks": {}, "calibration": {}}
        for name, array in chain[0].arrays.items():
            part, _, key = name.partition(".")
            parts[part][key] = array
        return cls(
            tuple(facts["features"]),
            _restored(facts, parts["student"]),
            cls._from_saved(chain[1:]) if chain[1:] else None,
            Provenance(**facts["provenance"]),
            dict(facts["errors"]),
            float(facts["idle_watts"]),
            ReferenceSet(**parts["landmarks"]) if parts["landmarks"] else None,
            ConformalIntervals(**parts["calibration"]) if parts["calibration"] else None,
            tuple(facts.get("notes", ())),
            float(facts["interval"]) if facts.get("interval") else None,
        )


def _restored(facts: dict[str, Any], state: dict[str, Array]) -> "Family | LoadCurve":
    if facts["family"] == LoadCurve.name:
        return LoadCurve.restored(state)
    from lucretius.models import families

    student = families.make_saved(facts["family"], **facts["params"])
    student.restore(state)
    return student


def require_features(frame: pd.DataFrame, features: tuple[str, ...]) -> None:
    missing = ", ".join(str(name) for name in features if name not in frame.columns)
    require(
        not missing,
        f"The model needs features that the data lacks: {missing}. "
        "Record them too, or use a model trained without them.",
    )


def read_inputs(frame: pd.DataFrame, features: tuple[str, ...]) -> tuple[Inputs, Array]:
    """The rows that have every feature, and a mask of which they are."""
    frame = as_frame(frame)
    require_features(frame, features)
    try:
        values = frame[list(features)].to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        text = ", ".join(frame[list(features)].select_dtypes(exclude="number").columns)
        raise LucretiusError(f"Features must be numbers: {text}. Mend those columns.") from error
    require(values.shape[1] == len(features), "Two columns have one name. Rename or drop one.")
    whole = np.isfinite(values).all(axis=1)
    times = _seconds(frame["timestamp"]) if "timestamp" in frame.columns else None
    return Inputs(features, values.clip(-LARGEST, LARGEST), times).take(whole), whole


def _seconds(times: pd.Series) -> Array | None:
    if times.dtype.kind == "M":
        times = (times - times.min()).dt.total_seconds()
    return times.to_numpy(float, na_value=np.nan) if times.dtype.kind in "iuf" else None


def _spread(values: Array, whole: Array) -> Array:
    full = np.full(len(whole), np.nan)
    full[whole] = values
    return full
