"""The first real meter that works on this machine."""

from collections.abc import Callable
from pathlib import Path

from lucretius.collection.meters import Meter, hwmon, ipmi, rapl
from lucretius.errors import LucretiusError

LOCAL: dict[str, Callable[..., Meter]] = {
    "rapl": rapl.open_meter,
    "hwmon": hwmon.open_meter,
    "ipmi": ipmi.open_meter,
}


def open_meter(root: Path = Path("/")) -> Meter:
    for opener in LOCAL.values():
        try:
            return opener(root=root)
        except (LucretiusError, OSError):
            continue
    raise LucretiusError(
        "No power meter can be read here; `lucretius doctor` says why, and how to mend it. Or use "
        "meter=redfish, meter=command, meter=none (features only) or meter=simulated (made up)."
    )
