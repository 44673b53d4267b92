import re
from dataclasses import dataclass, field
from pathlib import Path

from lucretius.commands.settings.base import Base, existing, within
from lucretius.commands.settings.data import Data
from lucretius.commands.settings.reading import Reading
from lucretius.errors import require


@dataclass
class Settings(Base):
    source_trace: Path | None = None
    trace: Path | None = None
    data: Data = field(default_factory=Data)  # every pair of its machines, if no trace is given
    budgets: list[str] = field(default_factory=list)  # workloads x iterations of each
    repeats: int = 1
    warmup: int = 5
    seed: int = 0
    read: Reading = field(default_factory=Reading)
    out: Path | None = None

    def __post_init__(self) -> None:
        existing("source_trace", self.source_trace)
        existing("trace", self.trace)
        require(
            bool(self.trace) == bool(self.source_trace),
            "A port has two sides. Give both source_trace= and trace=, or neither.",
        )
        for budget in self.budgets or [""]:
            require(
                re.fullmatch(r"(all|[1-9][0-9]*)x[1-9][0-9]*", budget),
                f"Cannot read the budget {budget!r}. Write workloads x iterations: 3x2 or allx4.",
            )
        within("repeats", self.repeats, 1, 1000)
        within("warmup", self.warmup, 0, 1000)
        within("seed", self.seed, 0, 2**31 - 1)
