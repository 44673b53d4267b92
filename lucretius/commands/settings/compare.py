from dataclasses import dataclass, field
from pathlib import Path

from lucretius.commands.settings.base import Base, existing, within
from lucretius.commands.settings.data import Data
from lucretius.commands.settings.reading import Reading
from lucretius.errors import require


@dataclass
class Settings(Base):
    trace: Path | None = None  # a node's trace, or a folder of them
    traces: list[Path] = field(default_factory=list)
    data: Data = field(default_factory=Data)  # its machines are the nodes if no trace is given
    out: Path | None = None
    families: list[str] | None = None  # unset: all that can be fitted here, except auto
    repeats: int = 3  # of the shuffled split
    search: int = 3  # the most settings to try for a family, its defaults first
    ablate: list[str] = field(default_factory=lambda: ["linear", "gmm"])
    cpu: str = ""  # the feature that is CPU use, or a sum of them; unset: found by name
    max_rows: int = 50_000  # of a node; beyond this, a sample
    seed: int = 0
    read: Reading = field(default_factory=Reading)

    def __post_init__(self) -> None:
        existing("trace", self.trace)
        for path in self.traces:
            existing("traces", path)
        require(self.families != [], "families is empty. Name some, as in families=[linear,gmm].")
        within("repeats", self.repeats, 1, 1000)
        within("search", self.search, 1, 100)
        within("max_rows", self.max_rows, 20, 10_000_000)
        within("seed", self.seed, 0, 2**31 - 1)
