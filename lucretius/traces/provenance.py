"""Where watts came from. In a trace these are text columns, so they survive any copy or slice."""

from dataclasses import asdict, dataclass, fields
from typing import Self

import pandas as pd

from lucretius.errors import require

MEASURED, SIMULATED, UNKNOWN = "measured", "simulated", "unknown"


@dataclass(frozen=True)
class Provenance:
    power_source: str = MEASURED
    meter: str = UNKNOWN
    scope: str = UNKNOWN  # package+dram, platform or wall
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
            sources <= {MEASURED, SIMULATED},
            f"The column power_source holds {found.get('power_source')!r:.60}. "
            "Write measured or simulated, or exclude the column.",
        )
        simulated = SIMULATED in sources or SIMULATED in found.get("meter", "").lower()
        return cls(**found | {"power_source": SIMULATED if simulated else MEASURED})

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

    def __str__(self) -> str:
        """The label that goes wherever watts are shown."""
        details = ", ".join(p for p in (self.meter, self.scope) if p not in (UNKNOWN, SIMULATED))
        label = "SIMULATED watts" if self.simulated else "measured watts"
        label += f" ({details})" if details else ""
        return label if self.platform == UNKNOWN else f"{label} on {self.platform}"


COLUMNS = tuple(field.name for field in fields(Provenance))
