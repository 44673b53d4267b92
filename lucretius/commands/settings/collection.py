"""What live collection needs, and the group `workloads`."""

from dataclasses import dataclass, field
from pathlib import Path

from lucretius.commands.settings.base import Base, within
from lucretius.commands.settings.metering import Metering
from lucretius.commands.settings.platform import Gc, Jdk, Machine
from lucretius.commands.settings.sensing import Features, check_interval
from lucretius.errors import require


@dataclass
class Custom:
    """A class whose `main` is called again and again in one JVM, or a command run afresh."""

    main: str | None = None
    classpath: list[str] = field(default_factory=list)
    args: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    command: list[str] = field(default_factory=list)


@dataclass
class Workloads:
    bundled: list[str] = field(default_factory=list)
    dacapo: list[str] = field(default_factory=list)
    dacapo_jar: Path | None = None
    renaissance: list[str] = field(default_factory=list)
    renaissance_jar: Path | None = None
    custom: dict[str, Custom] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)  # for every JVM
    seconds: float | None = None  # of a bundled iteration; unset: nearly four intervals
    timeout: float = 900  # seconds after which an iteration counts as hung

    def __post_init__(self) -> None:
        within("workloads.seconds", self.seconds, 0.05, 3600)
        within("workloads.timeout", self.timeout, 0.1, 7 * 86400)
        require(
            (self.seconds or 0) < self.timeout,
            "workloads.seconds is not below workloads.timeout, so each iteration would count as "
            "hung. Raise the timeout.",
        )
        names = [*self.bundled, *self.dacapo, *self.renaissance, *self.custom]
        twice = sorted({name for name in names if names.count(name) > 1})
        require(not twice, f"Workload {', '.join(twice)} is listed twice. Keep one, or rename it.")
        for name, custom in self.custom.items():
            require(
                bool(custom.main) != bool(custom.command),
                f"Workload {name} needs either main (a class) or command (a list of words).",
            )
            require(
                not (custom.command and (custom.classpath or custom.args)),
                f"Workload {name} is a command, so classpath and args belong among its words.",
            )


@dataclass
class Collection(Base):
    machine: Machine = field(default_factory=Machine)
    gc: Gc = field(default_factory=Gc)
    jdk: Jdk = field(default_factory=Jdk)
    meter: Metering = field(default_factory=Metering)
    features: Features = field(default_factory=Features)
    workloads: Workloads = field(default_factory=Workloads)
    interval: float = 1.0  # seconds per row
    warmup: int = 5  # iterations of each JVM that are discarded
    seed: int = 0

    def __post_init__(self) -> None:
        check_interval(self.interval)
        within("warmup", self.warmup, 0, 1000)
        within("seed", self.seed, 0, 2**31 - 1)
