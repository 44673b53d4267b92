import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lucretius.commands.settings.base import existing, within
from lucretius.commands.settings.collection import Collection
from lucretius.commands.settings.data import Data
from lucretius.commands.settings.platform import Gc, Jdk, Machine
from lucretius.commands.settings.reading import Reading
from lucretius.errors import require


@dataclass
class Settings(Collection):
    data: Data = field(default_factory=Data)
    source: Machine = field(default_factory=Machine)
    source_gc: Gc = field(default_factory=Gc)
    source_jdk: Jdk = field(default_factory=Jdk)
    source_trace: Path | None = None
    trace: Path | None = None
    read: Reading = field(default_factory=Reading)
    teacher: str | None = None  # a model folder or MLflow URI, in place of a source
    teacher_family: str | None = None  # unset: auto for student=auto, and otherwise xgb
    student: dict[str, Any] = field(default_factory=dict)

    band: float = 0.02
    max_iter: int = 256
    budget: float | None = None  # seconds of collection to spend, whatever the targets
    stopping: str | None = None  # paper or evidence; unset: evidence for student=auto
    repeats: int = 1  # of the paper's cross-validation
    holdout: float = 0.3  # of a recording's iterations
    live_holdout: int = 3  # further iterations of each live workload
    baselines: bool | None = None  # train from scratch too; unset: on a recording
    scratch_growth: float = 0.3  # Algorithm 4's step; 0 is the paper's single iteration

    study: str | None = None  # the name of a sweep
    skip_same: bool = False  # in a sweep, leave out ports of a platform to itself
    register: str | None = None
    out: Path | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        within("band", self.band, 0, 0.99, "It is a fraction: 2% is band=0.02.")
        within("max_iter", self.max_iter, 1, 100_000)
        within("budget", self.budget, 0.001, 1e9, "It is in seconds.")
        within("repeats", self.repeats, 1, 100)
        within("holdout", self.holdout, 0.05, 0.9)
        within("live_holdout", self.live_holdout, 1, 1000)
        within("scratch_growth", self.scratch_growth, 0, 1)
        existing("trace", self.trace)
        existing("source_trace", self.source_trace)
        existing("machine.trace", self.machine.trace)
        existing("source.trace", self.source.trace)
        if self.teacher and not re.match("(models|runs):/", self.teacher):
            existing("teacher", Path(self.teacher))
        require(
            not (self.teacher and self.source_trace),
            "teacher= and source_trace= both give the teacher. Keep one.",
        )
        require(
            self.stopping in (None, "paper", "evidence"),
            f"There is no stopping rule {self.stopping!r}. Choose paper or evidence.",
        )
        require("name" in self.student, "The student's YAML names no family. Add `name: xgb`.")
        require(self.machine.name != "none", "machine=none has nothing to model. Name a machine.")
        require(
            self.source.name != "local",
            "source=local has no recording. Train it first with machine=local source=none, "
            "then give that model as teacher=.",
        )
        demo = self.data.name == "demo" and self.source.name != "none" and not self.source.trace
        require(
            not (self.live and demo)
            or self.teacher
            or self.source_trace
            or self.meter.kind == "simulated",
            "A demo teacher's watts are simulated, so it cannot teach this machine. "
            "Give teacher= or source_trace=, or source=none to train a first model.",
        )
        require(
            re.fullmatch(r"[^/:@%]+", self.register or "name"),
            f"register={self.register} cannot stand in a model URI. Leave out / : @ and %.",
        )

    @property
    def live(self) -> bool:
        return self.machine.name == "local" and not (self.trace or self.machine.trace)

    @property
    def to_itself(self) -> bool:
        source = (self.source, self.source_gc, self.source_jdk)
        return source == (self.machine, self.gc, self.jdk)
