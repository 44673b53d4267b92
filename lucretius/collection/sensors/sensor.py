"""What every sensor is."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

from lucretius.collection.sensors.jvm import Jvm

Row = dict[str, float]


class Sensor(Protocol):
    """Subclass this for its defaults. The class is called with no arguments.

    `features` is a class attribute, so that a model's sensors are found without opening any.
    """

    features: Sequence[str]

    def read(self, seconds: float, jvms: Sequence[Jvm]) -> Mapping[str, float]:
        """The features over the `seconds` since the last read. One that is left out is unknown.

        `jvms` are the JVMs that are followed, including any that ended in that time.
        """

    def close(self) -> None:
        return


@runtime_checkable
class Attaching(Protocol):
    """A sensor that has to meet each JVM as early as it can."""

    def attach(self, pid: int, libjvm: Path) -> None:
        """`libjvm` can be opened only during the call."""
