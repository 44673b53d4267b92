"""A fitted model: features in, watts out."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from lucretius.errors import require
from lucretius.files import replacing
from lucretius.models import families
from lucretius.models.family import Array, Family
from lucretius.traces.provenance import Provenance


@dataclass(frozen=True)
class PowerModel:
    features: tuple[str, ...]
    student: Family
    teacher: "PowerModel | None"
    provenance: Provenance
    errors: dict[str, float] = field(default_factory=dict)  # by workload: the next port's targets

    def predict(self, frame: pd.DataFrame) -> Array:
        """Watts per row. Features are matched by name, and other columns are ignored."""
        missing = ", ".join(name for name in self.features if name not in frame)
        require(not missing, f"The model needs features that the data lacks: {missing}.")
        watts = self.student.predict(frame[list(self.features)])
        return watts + self.teacher.predict(frame) if self.teacher else watts

    def save(self, folder: str | Path) -> None:
        with replacing(Path(folder)) as draft:
            draft.mkdir()
            manifest = {
                "format_version": 1,
                "features": self.features,
                "family": self.student.name,
                "params": self.student.get_params(),
                "provenance": asdict(self.provenance),
                "errors": self.errors,
                "teacher": self.teacher is not None,
            }
            (draft / "manifest.json").write_text(json.dumps(manifest, indent=1))
            np.savez_compressed(draft / "student.npz", allow_pickle=False, **self.student.state())
            if self.teacher:
                self.teacher.save(draft / "teacher")

    @classmethod
    def load(cls, folder: str | Path) -> "PowerModel":
        folder = Path(folder)
        require((folder / "manifest.json").is_file(), f"There is no model at {folder}.")
        manifest = json.loads((folder / "manifest.json").read_text())
        student = families.make(manifest["family"], **manifest["params"])
        student.restore(np.load(folder / "student.npz"))
        teacher = cls.load(folder / "teacher") if manifest["teacher"] else None
        provenance = Provenance(**manifest["provenance"])
        return cls(tuple(manifest["features"]), student, teacher, provenance, manifest["errors"])
