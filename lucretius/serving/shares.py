"""Sharing out the host's watts. This is a convention, not a measurement."""

import math
from collections.abc import Sequence
from typing import NamedTuple


class Shares(NamedTuple):
    idle: float
    parts: list[float]
    remainder: float  # the dynamic power of all else


def share_out(watts: float, idle: float, whole_cpu: float, part_cpu: Sequence[float]) -> Shares:
    """Idle power belongs to nobody, and the rest goes by CPU time. The shares add up to `watts`.

    `whole_cpu` is the CPU time of all the work that the watts cover. The host counts it in ticks
    and a part's exactly, so the parts' can be the greater.
    """
    if math.isnan(watts + idle):
        return Shares(math.nan, [math.nan] * len(part_cpu), math.nan)
    idle = min(idle, watts)
    if math.isnan(whole_cpu):
        return Shares(idle, [math.nan] * len(part_cpu), math.nan)
    busy = max(whole_cpu, sum(part_cpu)) or 1
    parts = [(watts - idle) * (cpu / busy) for cpu in part_cpu]
    return Shares(idle, parts, max(watts - idle - sum(parts), 0))
