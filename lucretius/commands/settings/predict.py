from dataclasses import dataclass, field
from pathlib import Path

from omegaconf import MISSING

from lucretius.commands.settings.base import existing
from lucretius.commands.settings.estimating import Estimating, writable
from lucretius.commands.settings.reading import Reading
from lucretius.errors import require


@dataclass
class Settings(Estimating):
    trace: Path = MISSING
    out: Path | None = None  # a .csv or .parquet file for the watts of each row
    totals: Path | None = None  # and one for the joules of each workload
    read: Reading = field(default_factory=Reading)

    def __post_init__(self) -> None:
        super().__post_init__()
        existing("trace", self.trace)
        writable("out", self.out, ".csv", ".parquet")
        writable("totals", self.totals, ".csv", ".parquet")
        files = [f.resolve() for f in (self.trace, self.read.meter_log, self.out, self.totals) if f]
        require(
            all(files.count(file.resolve()) == 1 for file in (self.out, self.totals) if file),
            "out= or totals= would overwrite another file of this command. Give each its own.",
        )
