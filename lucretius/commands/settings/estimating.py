"""The settings of the commands that use a model."""

from dataclasses import dataclass, field
from pathlib import Path

from omegaconf import MISSING

from lucretius.commands.settings.base import Base, group, is_folder, setting, writable
from lucretius.commands.settings.calibration import CalibrateSettings
from lucretius.commands.settings.comparing import DiffSettings
from lucretius.commands.settings.data import ReadOptions
from lucretius.commands.settings.platform import TariffFacts
from lucretius.commands.settings.sensing import Estimating, Measuring
from lucretius.commands.settings.serving import ServeSettings
from lucretius.errors import require


@dataclass
class MeasureSettings(Measuring):
    """Like time, for energy: give the joules of -- COMMAND."""

    out: Path | None = setting(
        None, "A .json file or a folder, in place of the lines on standard error.", "energy.json"
    )
    record: Path | None = setting(None, "A .csv or .parquet file for the trace.", "trace.csv")
    profile: bool = setting(False, "Split the joules among threads and methods.", "true")
    jfr: bool = setting(True, "In a profile, use the flight recorder to find methods.", "false")
    command: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.out and is_folder(self.out):
            self.out /= "result.json"
        elif self.profile:
            require(not self.out, "A profile is several files. Give a folder as out=.")
        writable("out", self.out, ".json")
        writable("record", self.record, ".csv", ".parquet")


@dataclass
class PredictSettings(Estimating):
    """Estimate watts and joules for a trace."""

    trace: Path = setting(MISSING, "The trace to estimate.", "new.csv", exists=True)
    out: Path | None = setting(
        None, "A .csv or .parquet file for each row's watts, or a folder.", "watts.csv"
    )
    totals: Path | None = setting(None, "A file for each workload's joules.", "joules.csv")
    read: ReadOptions = group(ReadOptions)
    tariff: TariffFacts = group(TariffFacts)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.out and is_folder(self.out):
            self.out, self.totals = self.out / "watts.csv", self.totals or self.out / "joules.csv"
        writable("out", self.out, ".csv", ".parquet")
        writable("totals", self.totals, ".csv", ".parquet")
        files = [f.resolve() for f in (self.trace, self.read.meter_log, self.out, self.totals) if f]
        require(
            all(files.count(file.resolve()) == 1 for file in (self.out, self.totals) if file),
            "out= or totals= would overwrite another file of this command. Give each its own.",
        )


COMMANDS: dict[str, type[Base]] = {
    "measure": MeasureSettings,
    "diff": DiffSettings,
    "calibrate": CalibrateSettings,
    "predict": PredictSettings,
    "serve": ServeSettings,
}
