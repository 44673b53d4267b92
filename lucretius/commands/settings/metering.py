"""The group `meter`."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from lucretius.errors import require


@dataclass
class Metering:
    """`kind` names a module of `collection/meters`, whose `open_meter` gets the other fields."""

    kind: str = "auto"
    scope: str | None = None  # what the watts cover: package+dram, platform or wall
    device: str | None = None  # which sensor or chassis, where there are several
    root: Path | None = None  # where sysfs is mounted
    command: list[str] | None = None
    url: str | None = None
    certificate: Path | None = None  # to trust for `url`
    options: dict[str, Any] = field(default_factory=dict)  # any others that a meter takes

    def __post_init__(self) -> None:
        require(
            "@" not in (self.url or ""),
            "meter.url holds a password, which would be logged. "
            "Set REDFISH_USERNAME and REDFISH_PASSWORD instead.",
        )
        require(
            self.kind != "ipmi" or not any(word.startswith("-P") for word in self.command or []),
            "meter.command holds a password, which any user could see. Use -E and IPMI_PASSWORD.",
        )

    def arguments(self) -> dict[str, Any]:
        given = {name: value for name, value in asdict(self).items() if value is not None}
        del given["kind"], given["options"]
        return given | self.options
