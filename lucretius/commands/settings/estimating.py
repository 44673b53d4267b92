"""The settings of the commands that use a model."""

from dataclasses import dataclass, field
from pathlib import Path

from omegaconf import MISSING

from lucretius.commands.settings.base import Base, group, is_folder, setting, writable
from lucretius.commands.settings.calibration import CalibrateSettings
from lucretius.commands.settings.collection import INTERVALS, as_root_setting
from lucretius.commands.settings.data import ReadOptions
from lucretius.commands.settings.metering import Metering
from lucretius.commands.settings.platform import HardwareFacts, Machine, TariffFacts
from lucretius.errors import require
from lucretius.serving.operations import compiled


@dataclass
class Estimating(Base):
    model: str | None = setting(
        None,
        "A model folder, or an MLflow URI. Unset: this machine's calibrated model if there is "
        "one, and else the hardware's.",
        "models:/web@newest",
    )
    hardware: HardwareFacts = group(HardwareFacts)
    level: float = setting(
        0.9,
        "The share of measurements that an interval should hold: 90% is level=0.9.",
        "0.95",
        within=(0.01, 0.999),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            not (self.model and self.hardware.given()),
            "model= and hardware. each choose the model. Give one of them.",
        )


@dataclass
class Sensing(Estimating):
    machine: Machine = group(Machine, "This machine's name and simulated profile.", "local")
    meter: Metering = group(Metering, "A meter to read beside the model.", "rapl")
    interval: float | None = setting(
        None, "Seconds per row. Unset: as the model was trained, or 1.", "0.5", within=INTERVALS
    )
    backend: str = setting("auto", "What counts JVM events: auto, bpf or bcc.", "bcc")


@dataclass
class Measuring(Sensing):
    """What the commands that run the user's command share."""

    pids: list[int] = setting(
        [], "Running processes to follow too, such as a server that the command loads.", "[812]"
    )
    operations: float | None = setting(
        None, "How many operations the command does, for joules each.", "5000", within=(1e-9, 1e18)
    )
    operations_pattern: str | None = setting(
        None,
        "A regular expression whose group is that count, in the command's standard output.",
        "'(\\d+) requests in'",
    )
    tariff: TariffFacts = group(TariffFacts)
    as_root: bool = as_root_setting()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.operations_pattern:
            compiled(self.operations_pattern)
        require(
            self.operations is None or self.operations_pattern is None,
            "operations= and operations_pattern= each give the count. Give one of them.",
        )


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


@dataclass
class ServeSettings(Sensing):
    """Export this machine's estimated power to Prometheus."""

    host: str = setting("127.0.0.1", "The address to listen on.", "::1")
    port: int = setting(9464, "The port. 0 takes any that is free.", "9500", within=(0, 65535))
    pids: list[int] = setting(
        [], "The processes to follow, with their descendants. Empty: every JVM.", "[812,977]"
    )
    drift_window: float = setting(
        300, "Seconds over which model and meter are compared.", "60", within=(0.05, 86_400)
    )
    drift_limit: float = setting(
        0.1, "The energy error that is drift: 10% is drift_limit=0.1.", "0.05", within=(0.001, 0.99)
    )
    record: Path | None = setting(None, "A .csv file to which each row is added.", "rows.csv")
    seconds: float | None = setting(None, "Stop after this long.", "3600", within=(0.05, 1e9))

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.host, "host is empty. Give an address, such as 127.0.0.1.")
        require(
            self.drift_window >= (self.interval or 0),
            f"drift_window={self.drift_window} is out of range: it is shorter than a row.",
        )
        writable("record", self.record, ".csv")


COMMANDS: dict[str, type[Base]] = {
    "measure": MeasureSettings,
    "calibrate": CalibrateSettings,
    "predict": PredictSettings,
    "serve": ServeSettings,
}
