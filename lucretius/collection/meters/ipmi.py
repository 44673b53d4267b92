"""The BMC's DCMI power reading, through ipmitool."""

import logging
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from lucretius.collection.meters import Meter
from lucretius.collection.meters._sampled import PATIENCE, Sampled
from lucretius.errors import LucretiusError, require

_DEVICES = ("dev/ipmi0", "dev/ipmi/0", "dev/ipmidev/0")


def open_meter(
    command: Sequence[str] = (), scope: str = "platform", root: Path = Path("/"), every: float = 1
) -> Meter:
    """`command` is ipmitool with the options that reach a BMC. Without it, this machine's own."""
    require(
        command or any(Path(root, device).exists() for device in _DEVICES),
        "There is no IPMI device. On a server: sudo modprobe -a ipmi_si ipmi_devintf",
    )
    argv = [*(command or ["ipmitool"]), "dcmi", "power", "reading"]
    require(shutil.which(argv[0]), f"There is no {argv[0]}. Install it: sudo apt install ipmitool")
    meter = Sampled("ipmi", scope, lambda: [_watts(_reply(argv))], every)
    if "deactivated" in _reply(argv):
        logging.getLogger(__name__).warning(
            "The BMC calls its power reading deactivated. Check that its watts follow the load."
        )
    return meter


def _reply(argv: list[str]) -> str:
    try:
        done = subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=PATIENCE - 1
        )
    except subprocess.TimeoutExpired:
        raise LucretiusError("The BMC did not answer ipmitool. Check that it is up.") from None
    cause = " ".join(done.stderr.split())
    require(not done.returncode, f"ipmitool failed: {cause}. It needs root, and a BMC with DCMI.")
    return done.stdout


def _watts(reply: str) -> float | None:
    found = re.search(r"Instantaneous power reading:\s*(\d+) Watts", reply)
    return float(found[1]) if found else None
