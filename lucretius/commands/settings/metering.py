"""The group `meter`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from lucretius.collection.meters import METERS
from lucretius.commands.settings.base import setting
from lucretius.errors import require


@dataclass
class Metering:
    """`kind` names a meter, whose `open_meter` gets the other fields."""

    kind: str = setting(
        "auto",
        "The meter's name: one of ours, one from an installed package, or an import path.",
        "rapl",
    )
    scope: str | None = setting(
        None,
        "What the watts cover: package, package+dram, platform, wall or component. "
        "Unset, it follows from the sensor.",
        "wall",
    )
    device: str | None = setting(
        None, "The hwmon sensor or Redfish chassis to read, if there are several.", "Chassis1"
    )
    root: Path | None = setting(
        None, "In a container, this folder holds the host's sys folder.", "/host"
    )
    command: list[str] | None = setting(
        None, "The program that prints watts, with its arguments.", "[read-plug,rack4]"
    )
    url: str | None = setting(None, "The address of a BMC.", "https://bmc.example")
    certificate: Path | None = setting(None, "A PEM file to trust for meter.url.", "bmc.pem")
    options: dict[str, Any] = setting({}, "Any other settings that a meter takes.", "{every:2}")
    fingerprint: str | None = setting(
        None,
        "The SHA-256 of the BMC's certificate, which is then trusted whatever name it bears.",
        "ab" * 32,
    )
    fingerprint.repr = False  # type: ignore[union-attr]  # journals are named after the repr

    def __post_init__(self) -> None:
        if self.kind != "none":
            METERS.path(self.kind)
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
