"""The groups `machine`, `gc` and `jdk`. An unset `name` becomes the name of the YAML file."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Machine:
    name: str = ""
    description: str = ""
    trace: Path | None = None  # a recording of this machine
    profile: dict[str, float] = field(default_factory=dict)  # for simulated watts


@dataclass
class Gc:
    name: str = ""
    flags: list[str] = field(default_factory=list)


@dataclass
class Jdk:
    name: str = ""
    version: int | None = None  # unset: whichever JAVA_HOME or PATH gives
    home: Path | None = None
