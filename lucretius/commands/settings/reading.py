"""The setting `read`: how a command reads the user's traces."""

from dataclasses import dataclass, field
from pathlib import Path

from lucretius.commands.settings.base import existing


@dataclass
class Reading:
    columns: dict[str, str] = field(default_factory=dict)  # the file's name for a column: ours
    features: list[str] | None = None  # unset: every number column
    exclude: list[str] = field(default_factory=list)
    meter_log: Path | None = None  # time and watts, to join to a trace that has no power
    timezone: str | None = None  # of date-times that name none

    def __post_init__(self) -> None:
        existing("read.meter_log", self.meter_log)
