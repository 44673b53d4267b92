"""Intel's and AMD's energy counters, through the kernel's powercap folders."""

import threading
import time
from collections.abc import Callable
from pathlib import Path

from lucretius.collection.meters import Meter
from lucretius.errors import LucretiusError, require

MOST_ZONE_WATTS = 2000  # a step that implies more is a reset, not a wrap
_LEAST_SECONDS = 0.005  # counters move about once a millisecond


class Zone:
    def __init__(self, folder: Path) -> None:
        self.file = folder / "energy_uj"
        try:
            self.last = int(self.file.read_text())
        except PermissionError:
            raise LucretiusError(
                f"RAPL is there, but only root may read {self.file}. Run as root, or allow it: "
                "sudo chmod a+r /sys/class/powercap/intel-rapl:*/energy_uj"
            ) from None
        except (OSError, ValueError):
            raise LucretiusError(f"Cannot read {self.file}. Choose another meter.") from None
        try:
            self.range = int((folder / "max_energy_range_uj").read_text()) or None
        except (OSError, ValueError):
            self.range = None

    @property
    def wrap_seconds(self) -> float:
        """The least time in which the counter can come full circle."""
        return self.range / 1e6 / MOST_ZONE_WATTS if self.range else 30

    def joules(self, seconds: float) -> float:
        """Since the last call. NaN where that cannot be known."""
        try:
            now = int(self.file.read_text())
        except (OSError, ValueError):
            now = -1
        before, self.last = self.last, now
        step = (now - before + (self.range or 0) * (now < before)) / 1e6
        possible = 0 <= step <= MOST_ZONE_WATTS * max(seconds, _LEAST_SECONDS)
        known = min(before, now) >= 0 and seconds < self.wrap_seconds
        return step if possible and known else float("nan")


class Rapl(Meter):
    name = "rapl"

    def __init__(self, zones: list[Zone], scope: str, clock: Callable[[], float]) -> None:
        self.scope, self._zones, self._clock = scope, zones, clock
        self._joules = 0.0
        self._read_at = self._polled_at = clock()
        self._lock, self._closed = threading.RLock(), threading.Event()
        threading.Thread(target=self._outrun_wraps, daemon=True).start()

    def read(self) -> float | None:
        with self._lock:
            self._poll()
            joules, seconds = self._joules, self._polled_at - self._read_at
            self._joules, self._read_at = 0, self._polled_at
        return joules / seconds if joules > 0 and seconds >= _LEAST_SECONDS else None

    def close(self) -> None:
        self._closed.set()

    def _poll(self) -> None:
        with self._lock:
            before, self._polled_at = self._polled_at, self._clock()
            self._joules += sum(zone.joules(self._polled_at - before) for zone in self._zones)

    def _outrun_wraps(self) -> None:
        while not self._closed.wait(min(zone.wrap_seconds for zone in self._zones) / 4):
            self._poll()


def open_meter(
    scope: str = "package+dram", root: Path = Path("/"), clock: Callable[[], float] = time.monotonic
) -> Meter:
    require(scope in ("package+dram", "platform"), "RAPL's scope is package+dram or platform.")
    folders = _folders(Path(root))
    require(
        folders,
        "There is no RAPL in /sys/class/powercap, as on most VMs and containers. "
        "On an Intel or AMD host: sudo modprobe intel_rapl_msr",
    )
    packages = [f for (_, name), f in folders.items() if name.startswith("package")]
    drams = [f for (_, name), f in folders.items() if name == "dram"]
    psys = [f for (_, name), f in folders.items() if name.startswith("psys")]
    if scope == "platform" or not packages:
        require(psys, "RAPL has no psys zone here. Use meter.scope=package+dram, or another meter.")
        return Rapl([Zone(psys[0])], "platform", clock)
    return Rapl([Zone(f) for f in packages + drams], scope if drams else "package", clock)


def _folders(root: Path) -> dict[tuple[str, str], Path]:
    """One folder for each counter, by its parent's name and its own."""
    powercap, cpuinfo = root / "sys/class/powercap", root / "proc/cpuinfo"
    vendor = cpuinfo.read_text() if cpuinfo.exists() else ""
    dies_mirror = "AuthenticAMD" in vendor or "HygonGenuine" in vendor

    def name(zone: str) -> str:
        text = (powercap / zone / "name").read_text().strip()
        return text.partition("-die-")[0] if dies_mirror else text

    found: dict[tuple[str, str], Path] = {}
    for pattern in ("intel-rapl:*", "intel-rapl-mmio:*"):  # the second repeats the first
        for folder in sorted(powercap.glob(pattern)):
            parent = folder.name.rpartition(":")[0]
            found.setdefault((name(parent) if ":" in parent else "", name(folder.name)), folder)
    return found
