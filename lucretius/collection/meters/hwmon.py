"""A power sensor of the kernel's hwmon class, by default the ACPI power meter."""

from contextlib import suppress
from pathlib import Path

from lucretius.collection.meters import Meter
from lucretius.collection.meters._sampled import Sampled
from lucretius.errors import LucretiusError, require


def open_meter(
    device: str = "power_meter", scope: str = "platform", root: Path = Path("/"), every: float = 0.5
) -> Meter:
    sensors = _sensors(Path(root))
    chosen = [name for name in sensors if f"/{device}/" in f"/{name}/"]
    choices = f"Choose meter.device={' or '.join(sensors)}"
    remedy = choices if sensors else "On a server, try: sudo modprobe acpi_power_meter"
    require(chosen, f"hwmon has no power sensor {device}. {remedy}")
    require(len(chosen) == 1, f"hwmon has several power sensors {device}. {choices}")
    file = sensors[chosen[0]]

    def ask() -> list[float]:
        try:
            return [int(file.read_text()) / 1e6]
        except PermissionError:
            remedy = f"Run as root, or allow it: sudo chmod a+r {file}"
            raise LucretiusError(f"Only root may read {file}. {remedy}") from None

    meter = Sampled("hwmon", scope, ask, every)
    with suppress(OSError, ValueError):  # an average may have its window beside it, in milliseconds
        meter.period = int(file.with_name(f"{file.name}_interval").read_text()) / 1000
    return meter


def _sensors(root: Path) -> dict[str, Path]:
    """Files of microwatts, by names such as hwmon2/power_meter/power1."""
    found = {}
    for chip in sorted((root / "sys/class/hwmon").glob("hwmon*")):
        for folder in (chip / "device", chip):  # older drivers, ACPI's among them, use device/
            for file in sorted([*folder.glob("power*_average"), *folder.glob("power*_input")]):
                name = next(f for f in (chip / "name", folder / "name") if f.exists()).read_text()
                found[f"{chip.name}/{name.strip()}/{file.name.partition('_')[0]}"] = file
    return found
