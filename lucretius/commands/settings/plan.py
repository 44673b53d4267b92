from dataclasses import dataclass, field
from pathlib import Path

from lucretius.commands.settings.base import Base, existing, within
from lucretius.commands.settings.reading import Reading
from lucretius.errors import require


@dataclass
class Settings(Base):
    cluster: Path | None = None  # its YAML file; unset: a simulated example
    out: Path | None = None
    act: bool = False  # run the file's commands; otherwise only show them
    coverage: float = 0.95  # the share of windows whose demand the headroom should cover
    backtest: int = 96  # how many of the latest windows to run again; none with act
    gap: float = 0.001
    time_limit: float = 50.0  # seconds, for each plan
    seed: int = 0  # of the example
    read: Reading = field(default_factory=Reading)

    def __post_init__(self) -> None:
        existing("cluster", self.cluster)
        within("coverage", self.coverage, 0, 1, "It is a fraction: 0.95 is 95%.")
        within("backtest", self.backtest, 0, 50_000)
        within("gap", self.gap, 0, 0.5, "It is a fraction: 0.01 is 1%.")
        within("time_limit", self.time_limit, 0.1, 86_400)
        within("seed", self.seed, 0, 2**31 - 1)
        require(self.cluster or not self.act, "The example cannot be acted on. Give cluster=FILE.")
        require(not self.read.meter_log, "A plan's watts come from models. Drop read.meter_log.")
