from dataclasses import dataclass, field
from pathlib import Path

from lucretius.commands.settings.estimating import Sensing, is_folder, writable


@dataclass
class Settings(Sensing):
    out: Path | None = None  # a .json file or a folder, in place of the lines on standard error
    record: Path | None = None  # a .csv or .parquet file for the trace
    command: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.out and is_folder(self.out):
            self.out /= "result.json"
        writable("out", self.out, ".json")
        writable("record", self.record, ".csv", ".parquet")
