from dataclasses import dataclass, field
from pathlib import Path

from lucretius.commands.settings.estimating import Sensing, writable


@dataclass
class Settings(Sensing):
    out: Path | None = None  # a .json file, in place of the lines on standard error
    record: Path | None = None  # a .csv or .parquet file for the trace
    command: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        super().__post_init__()
        writable("out", self.out, ".json")
        writable("record", self.record, ".csv", ".parquet")
