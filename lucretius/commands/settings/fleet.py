"""The settings of the commands that work on many machines."""

from dataclasses import dataclass
from pathlib import Path

from lucretius.commands.settings.base import SEEDS, Base, group, setting
from lucretius.commands.settings.data import ReadOptions
from lucretius.commands.settings.platform import TariffFacts
from lucretius.errors import require


@dataclass
class PlanSettings(Base):
    """Choose which nodes of a cluster to run."""

    cluster: Path | None = setting(
        None, "The cluster's YAML file. Unset: a simulated example.", "cluster.yaml", exists=True
    )
    out: Path | None = setting(None, "The folder for results. Unset: under outputs/.", "plan")
    act: bool = setting(False, "Run the file's commands, which are otherwise only shown.", "false")
    coverage: float = setting(
        0.95,
        "The share of windows whose demand the headroom should cover: 0.95 is 95%.",
        "0.99",
        within=(0, 1),
    )
    backtest: int = setting(
        96,
        "How many of the latest windows to plan again, beside a threshold rule.",
        "24",
        within=(0, 50_000),
    )
    gap: float = setting(
        0.001,
        "How far from the best the split of load among nodes may be: 0.01 is 1%.",
        "0.01",
        within=(0, 0.5),
    )
    time_limit: float = setting(
        50.0, "The most seconds that finding that split may take.", "10", within=(0.1, 86_400)
    )
    seed: int = setting(0, "The seed of the example.", "7", within=SEEDS)
    tariff: TariffFacts = group(TariffFacts)
    read: ReadOptions = group(ReadOptions)

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.cluster or not self.act, "The example cannot be acted on. Give cluster=FILE.")
        require(not self.read.meter_log, "A plan's watts come from models. Drop read.meter_log.")


COMMANDS: dict[str, type[Base]] = {"plan": PlanSettings}
