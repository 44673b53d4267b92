"""Where rows came from and what the user said of them, which every check needs."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

import pandas as pd

_KEY = "lucretius"
log = logging.getLogger("lucretius.traces")


@dataclass
class Origin:
    """A file is a whole recording. A DataFrame may be any sample of one, so less is inferred."""

    name: str
    kind: Literal["file", "frame", "meter"]
    features: Sequence[str] = ()
    timezone: str | None = None
    time_format: str | None = None
    interval: float | None = None
    unit: str | None = None
    meter: str | None = None
    power: str = ""  # where the watts are, such as "pdu.csv, column P"
    joined: bool = False  # whether they came from a meter log
    warned: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.power = self.power or f"{self.name}, column power"

    @classmethod
    def of(cls, frame: pd.DataFrame, features: Sequence[str] = ()) -> Self:
        """A DataFrame's, with what `mark` left on it."""
        known = frame.attrs.get(_KEY, {})
        return cls(
            "The trace",
            "frame",
            features=[*known.get("features", []), *features],
            unit=known.get("unit"),
            warned=list(known.get("warned", [])),
        )

    def mark(self, trace: pd.DataFrame) -> pd.DataFrame:
        """A trace meets the gate again when it is trained on. The user's word still holds then,
        and no warning is given twice."""
        unit = self.unit if self.unit == "W" else None
        known = {"features": list(self.features), "unit": unit, "warned": list(self.warned)}
        if any(known.values()):
            trace = trace.copy(deep=False)
            trace.attrs[_KEY] = known
        return trace

    def warn(self, topic: str, message: str) -> None:
        if topic not in self.warned:
            self.warned.append(topic)
            log.warning("%s", message)

    def note(self, message: str) -> None:
        """Say what was mended."""
        log.warning("%s: %s", self.name, message)

    def remedy(self, file: str, frame: str, meter: str | None = None) -> str:
        return {"file": file, "frame": frame, "meter": meter or frame}[self.kind]
