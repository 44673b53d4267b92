"""What the commands that use a model share."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from omegaconf import MISSING

from lucretius.commands.settings.base import Base, within
from lucretius.commands.settings.metering import Metering
from lucretius.commands.settings.platform import Machine
from lucretius.commands.settings.sensing import check_interval
from lucretius.errors import require


@dataclass
class Estimating(Base):
    model: str = MISSING  # a folder, or an MLflow URI such as models:/NAME@ALIAS
    level: float = 0.9  # the share of measurements that an interval should hold

    def __post_init__(self) -> None:
        within("level", self.level, 0.01, 0.999, "It is a fraction: 90% is level=0.9.")


@dataclass
class Sensing(Estimating):
    machine: Machine = field(default_factory=Machine)
    meter: Metering = field(default_factory=Metering)  # to check the model against
    interval: float = 1.0  # seconds per row: best as in training
    backend: str = "auto"  # what counts JVM events: bpf or bcc

    def __post_init__(self) -> None:
        super().__post_init__()
        check_interval(self.interval)


def writable(name: str, path: Path | None, *suffixes: str) -> None:
    """Checked now, so that the work does not end at a file that cannot be written."""
    if path:
        require(
            path.suffix.lower() in suffixes and not path.is_dir(),
            f"{name}={path} is no {' or '.join(suffixes)} file. Give one.",
        )
        folder = next(parent for parent in path.resolve().parents if parent.exists())
        require(
            folder.is_dir() and os.access(folder, os.W_OK),
            f"Cannot write {path}. Give a file in a folder that you can write to.",
        )


def is_folder(out: Path) -> bool:
    return out.is_dir() or not out.suffix
