"""Counting probes with BCC, for kernels too old for the direct route."""

from pathlib import Path

from lucretius.collection.sensors.usdt import Sites
from lucretius.errors import LucretiusError


class BccCounter:
    def __init__(self, slots: int) -> None:
        raise LucretiusError("BCC is not available.")

    def attach(self, libjvm: Path, sites: Sites, pid: int) -> None: ...

    def read(self) -> list[int]:
        return []

    def close(self) -> None: ...
