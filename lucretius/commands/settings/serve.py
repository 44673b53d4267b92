from dataclasses import dataclass, field
from pathlib import Path

from lucretius.commands.settings.base import within
from lucretius.commands.settings.estimating import Sensing, writable
from lucretius.errors import require


@dataclass
class Settings(Sensing):
    host: str = "127.0.0.1"
    port: int = 9464  # 0: any that is free
    pids: list[int] = field(default_factory=list)  # with their descendants; empty: every JVM
    drift_window: float = 300  # seconds over which the model is compared with the meter
    drift_limit: float = 0.1  # the energy error past which drift is flagged
    record: Path | None = None  # a .csv file to which each row is added
    seconds: float | None = None  # after which to stop

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.host, "host is empty. Give an address, such as 127.0.0.1.")
        within("port", self.port, 0, 65535)
        within("drift_window", self.drift_window, self.interval, 86_400, "It is in seconds.")
        within("drift_limit", self.drift_limit, 0.001, 0.99, "10% is drift_limit=0.1.")
        within("seconds", self.seconds, 0.05, 1e9)
        writable("record", self.record, ".csv")
