"""What is known of a machine. None is unknown."""

import math
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any

from lucretius.errors import require

PACKAGE, WALL = "package", "wall"
SCOPES = (PACKAGE, "package+dram", WALL)
LIMITS = {
    "sockets": (1, 64),
    "cores": (1, 16_384),
    "threads": (1, 65_536),
    "memory_gb": (0.05, 100_000),
    "tdp_watts": (0.5, 2_000),
    "idle_watts": (0.01, 100_000),
    "peak_watts": (0.01, 100_000),
    "vcpus": (0.001, 65_536),
}
_RISING = [("sockets", "cores"), ("cores", "threads"), ("sockets", "threads"), ("vcpus", "threads")]


@dataclass(frozen=True)
class Hardware:
    cpu: str = ""
    sockets: int | None = None
    cores: int | None = None
    threads: int | None = None
    memory_gb: float | None = None
    tdp_watts: float | None = None
    idle_watts: float | None = None
    peak_watts: float | None = None
    vcpus: float | None = None
    scope: str = WALL

    def __post_init__(self) -> None:
        require(isinstance(self.cpu, str), f"cpu={self.cpu!r} is no name. Give the processor's.")
        require(self.scope in SCOPES, f"scope={self.scope} is unknown. Choose {', '.join(SCOPES)}.")
        known = self.known()
        for name, (low, high) in LIMITS.items():
            value, whole = known.get(name, low), name in ("sockets", "cores", "threads")
            number = isinstance(value, Real) and not isinstance(value, bool)
            require(
                number and low <= value <= high and not (whole and value % 1),
                f"{name}={value!r} is out of range. Give a {'whole ' * whole}number from {low} "
                f"to {high}, or leave it out.",
            )
        for fewer, more in _RISING:
            require(
                known.get(fewer, 0) <= known.get(more, math.inf),
                f"{fewer}={known.get(fewer)} is more than {more}={known.get(more)}. Correct one: "
                "sockets, cores and threads count the whole host.",
            )
        require(
            (self.idle_watts or 0) < (self.peak_watts or math.inf),
            f"idle_watts={self.idle_watts} is not below peak_watts={self.peak_watts}. Give what "
            "the host draws at rest, and then at full load.",
        )

    def known(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}
