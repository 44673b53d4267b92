"""The group `meter`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from lucretius.commands.settings.base import setting
from lucretius.errors import require


@dataclass
class Metering:
    """`kind` names a module of `collection/meters`, whose `open_meter` gets the other fields."""

    kind: str = setting("auto", "The kind of meter.", "rapl")
    scope: str | None = setting(
        None, "What the watts cover: package, package+dram, platform or wall.", "wall"
    )
    device: str | None = setting(None, "Which sensor or chassis, if there are several.", "Chassis1")
    root: Path | None = setting(None, "The folder that holds the host's sys and proc.", "/host")
    command: list[str] | None = setting(None, "The program to ask for watts.", "[read-plug,rack4]")
    url: str | None = setting(None, "The address of a BMC.", "https://bmc.example")
    certificate: Path | None = setting(None, "A PEM file to trust for meter.url.", "bmc.pem")
    options: dict[str, Any] = setting({}, "Any other settings that a meter takes.", "{every:2}")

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
