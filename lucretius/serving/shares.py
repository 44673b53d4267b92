"""Sharing out the host's watts. This is a convention, not a measurement."""

import math
from collections.abc import Sequence
from typing import NamedTuple


class Shares(NamedTuple):
    idle: float
    jvms: list[float]
    remainder: float  # the dynamic power of all else


def share_out(watts: float, idle: float, host_cpu: float, jvm_cpu: Sequence[float]) -> Shares:
    """Idle power belongs to nobody, and the rest goes by CPU time. The parts add up to `watts`.

    The host's CPU time is counted in ticks and a JVM's exactly, so the JVMs' can be the greater.
    """
    if math.isnan(watts + idle):
        return Shares(math.nan, [math.nan] * len(jvm_cpu), math.nan)
    idle = min(idle, watts)
    if math.isnan(host_cpu):
        return Shares(idle, [math.nan] * len(jvm_cpu), math.nan)
    busy = max(host_cpu, sum(jvm_cpu)) or 1
    jvms = [(watts - idle) * (cpu / busy) for cpu in jvm_cpu]
    return Shares(idle, jvms, max(watts - idle - sum(jvms), 0))
