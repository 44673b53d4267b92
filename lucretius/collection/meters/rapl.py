"""Intel's and AMD's energy counters, through the kernel's powercap folders."""

import time
from collections.abc import Callable
from pathlib import Path

from lucretius.collection.meters._counters import Counted, EnergyCounter
from lucretius.collection.meters._meter import Meter
from lucretius.errors import LucretiusError, require


def open_meter(
    scope: str = "package+dram", root: Path = Path("/"), clock: Callable[[], float] = time.monotonic
) -> Meter:
    require(scope in ("package+dram", "platform"), "RAPL's scope is package+dram or platform.")
    zones = _zones(Path(root))
    require(
        zones,
        "There is no RAPL in /sys/class/powercap, as on most VMs and containers. "
        "On an Intel or AMD host: sudo modprobe intel_rapl_msr",
    )
    packages = [f for (_, name), f in zones.items() if name.startswith("package")]
    drams = [f for (_, name), f in zones.items() if name == "dram"]
    psys = [f for (_, name), f in zones.items() if name.startswith("psys")]
    if scope == "platform" or not packages:
        require(psys, "RAPL has no psys zone here. Use meter.scope=package+dram, or another meter.")
        return Counted("rapl", "platform", [_counter(psys[0])], clock)
    counters = [_counter(zone) for zone in packages + drams]
    return Counted("rapl", scope if drams else "package", counters, clock, main=len(packages))


def _counter(zone: Path) -> EnergyCounter:
    try:
        wraps_at = int((zone / "max_energy_range_uj").read_text())
    except (OSError, ValueError):
        wraps_at = None
    try:
        return EnergyCounter(zone / "energy_uj", wraps_at)
    except PermissionError:
        raise LucretiusError(
            f"RAPL is there, but only root may read {zone / 'energy_uj'}. Run as root, or allow "
            "it: sudo chmod a+r /sys/class/powercap/intel-rapl:*/energy_uj"
        ) from None


def _zones(root: Path) -> dict[tuple[str, str], Path]:
    """One folder for each counter, by its parent's name and its own."""
    powercap = root / "sys/class/powercap"

    def name(zone: str) -> str:
        try:
            text = (powercap / zone / "name").read_text().strip()
        except OSError:  # the links remain, and lead into a folder that the runtime has covered
            raise LucretiusError(
                "RAPL is there, but hidden, as Docker and Podman hide it from containers. Start "
                "the container with -v /sys:/host/sys:ro, and add meter.root=/host."
            ) from None
        return text.partition("-die-")[0] if "-die-" in text and _dies_mirror(root) else text

    found: dict[tuple[str, str], Path] = {}
    for pattern in ("intel-rapl:*", "intel-rapl-mmio:*"):  # the second repeats the first
        for folder in sorted(powercap.glob(pattern)):
            parent = folder.name.rpartition(":")[0]
            found.setdefault((name(parent) if ":" in parent else "", name(folder.name)), folder)
    return found


def _dies_mirror(root: Path) -> bool:
    """Each of AMD's dies shows the whole socket's counter. A container sees the host's vendor."""
    file = root / "proc/cpuinfo"
    with (file if file.exists() else Path("/proc/cpuinfo")).open() as cpuinfo:
        start = cpuinfo.read(200)
    return "AuthenticAMD" in start or "HygonGenuine" in start
