from dataclasses import dataclass, field
from pathlib import Path

from omegaconf import MISSING

from lucretius.commands.settings.base import existing
from lucretius.commands.settings.estimating import Estimating, is_folder, writable
from lucretius.commands.settings.reading import Reading
from lucretius.errors import require


@dataclass
class Settings(Estimating):
    trace: Path = MISSING
    out: Path | None = None  # a .csv or .parquet file for the watts of each row, or a folder
    totals: Path | None = None  # a file for the joules of each workload
    read: Reading = field(default_factory=Reading)

    def __post_init__(self) -> None:
        super().__post_init__()
        existing("trace", self.trace)
        if self.out and is_folder(self.out):
            self.out, self.totals = self.out / "watts.csv", self.totals or self.out / "joules.csv"
        writable("out", self.out, ".csv", ".parquet")
        writable("totals", self.totals, ".csv", ".parquet")
        files = [f.resolve() for f in (self.trace, self.read.meter_log, self.out, self.totals) if f]
        require(
            all(files.count(file.resolve()) == 1 for file in (self.out, self.totals) if file),
            "out= or totals= would overwrite another file of this command. Give each its own.",
        )
