from dataclasses import dataclass, field
from pathlib import Path

from lucretius.commands.settings.base import within
from lucretius.commands.settings.collection import Collection
from lucretius.errors import require


@dataclass
class Settings(Collection):
    out: Path | None = None  # a .csv or .parquet file, or a folder for trace.csv
    iterations: int | None = None  # unset: 10 of each workload, or one run of the command
    workload: str | None = (
        None  # what the trace calls the command; unset: its jar, class or program
    )
    pid: int | None = None  # record this running JVM, or those that descend from this process
    seconds: float | None = None  # stop recording the pid after so long; unset: when it ends
    command: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        super().__post_init__()
        within("iterations", self.iterations, 1, 100_000)
        within("pid", self.pid, 1, 2**22)
        within("seconds", self.seconds, self.interval, 1e8)
        require(
            self.pid or not self.seconds,
            "seconds= goes with pid=. For a bundled iteration's length, use workloads.seconds=.",
        )
