from dataclasses import dataclass, field
from pathlib import Path

from lucretius.commands.settings.base import within
from lucretius.commands.settings.collection import Collection


@dataclass
class Settings(Collection):
    out: Path | None = None  # a .csv or .parquet file, or a folder for trace.csv
    iterations: int | None = None  # unset: 10 of each workload, or one run of the command
    workload: str | None = None  # what the trace calls the command; unset: its jar or program
    command: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        super().__post_init__()
        within("iterations", self.iterations, 1, 100_000)
