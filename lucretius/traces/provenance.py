"""Where watts came from. In a trace these are text columns, so they survive any copy or slice."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from typing import Self

import pandas as pd

from lucretius.errors import require

MEASURED, SIMULATED, UNKNOWN = "measured", "simulated", "unknown"
UNCALIBRATED = "uncalibrated"  # of a model that has met no meter
_WEAKEST_FIRST = (SIMULATED, UNCALIBRATED, MEASURED)


def weakest(sources: Iterable[str]) -> str:
    """The power source of a figure that rests on several."""
    return min(sources, key=_WEAKEST_FIRST.index, default=MEASURED)


@dataclass(frozen=True)
class Provenance:
    power_source: str = MEASURED
    meter: str = UNKNOWN
    scope: str = UNKNOWN  # package, package+dram, platform or wall
    machine: str = UNKNOWN
    gc: str = UNKNOWN
    jdk: str = UNKNOWN

    @classmethod
    def of(cls, trace: pd.DataFrame) -> Self:
        """What the trace says of itself. One simulated row makes all of it simulated."""
        found = {
            name: "+".join(sorted(map(str, values)))
            for name in COLUMNS
            if name in trace and len(values := trace[name].dropna().unique())
        }
        sources = set(found.get("power_source", MEASURED).lower().split("+"))
        require(
            sources <= set(_WEAKEST_FIRST),
            f"The column power_source holds {found.get('power_source')!r:.60}. "
            "Write measured or simulated, or exclude the column.",
        )
        if SIMULATED in found.get("meter", "").lower():
            sources.add(SIMULATED)
        return cls(**found | {"power_source": weakest(sources)})

    def stamp(self, trace: pd.DataFrame) -> pd.DataFrame:
        return trace.assign(**{k: v for k, v in asdict(self).items() if v != UNKNOWN})

    @property
    def simulated(self) -> bool:
        return self.power_source == SIMULATED

    @property
    def platform(self) -> str:
        """Such as `muB, g1, JDK 17`."""
        jdk = self.jdk if self.jdk == UNKNOWN else f"JDK {self.jdk}"
        return ", ".join(p for p in (self.machine, self.gc, jdk) if p != UNKNOWN) or UNKNOWN

    @property
    def measured(self) -> bool:
        return self.power_source == MEASURED

    @property
    def estimated(self) -> str:
        """The label of a model's watts, which no meter measured, whatever it learned from."""
        return f"estimated by a model of {self}" if self.measured else f"estimated, {self}"

    def __str__(self) -> str:
        """The label that goes wherever watts are shown."""
        details = ", ".join(p for p in (self.meter, self.scope) if p not in (UNKNOWN, SIMULATED))
        label = f"{MEASURED if self.measured else self.power_source.upper()} watts"
        label += f" ({details})" if details else ""
        return label if self.platform == UNKNOWN else f"{label} on {self.platform}"


COLUMNS = tuple(field.name for field in fields(Provenance))
