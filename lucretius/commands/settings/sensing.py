"""The group `features`. A mix is joined by a plus, as in `features=events+os`."""

from dataclasses import dataclass, field

from lucretius.collection.sensors.names import EVENTS, check_choice
from lucretius.commands.settings.base import within


@dataclass
class Features:
    name: str = ""
    kinds: list[str] = field(default_factory=lambda: ["events"])  # among events, os and hsperf
    events: list[str] = field(default_factory=lambda: list(EVENTS))
    backend: str = "auto"  # what counts the events: bpf or bcc

    def __post_init__(self) -> None:
        check_choice(self.kinds, self.events, self.backend)


def check_interval(seconds: float) -> None:
    within("interval", seconds, 0.05, 60, "It is in seconds.")
