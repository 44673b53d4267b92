"""The BMC's DCMI power reading, through ipmitool."""

import logging
import re
import shutil
from collections.abc import Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path

from lucretius.collection.meters._meter import Meter
from lucretius.collection.meters._program import Program
from lucretius.collection.meters._sampled import Sampled
from lucretius.errors import LucretiusError, require

_DEVICES = ("dev/ipmi0", "dev/ipmi/0", "dev/ipmidev/0")
_MOST_LINES = 1000


class Ipmi(Sampled):
    """The reply's sampling period is that of its minimum, maximum and average, which go unused."""

    def __init__(self, argv: Sequence[str], scope: str, every: float) -> None:
        self._program, self._reply = Program(argv, with_errors=True), ""
        super().__init__("ipmi", scope, self._ask, every)
        if "deactivated" in self._reply:
            logging.getLogger(__name__).warning(
                "The BMC calls its power reading deactivated. Check that its watts follow the load."
            )

    def close(self) -> None:
        super().close()
        self._program.close()

    def _ask(self) -> list[float | None]:
        reply: list[str] = []
        try:
            with closing(self._program.lines()) as lines:
                reply.extend(islice(lines, _MOST_LINES))
        except TimeoutError:
            raise LucretiusError("The BMC did not answer ipmitool. Check that it is up.") from None
        except ChildProcessError as error:
            cause, remedy = " ".join(reply)[:300] or error, "It needs root, and a BMC with DCMI."
            raise LucretiusError(f"ipmitool failed: {cause}. {remedy}") from None
        self._reply = "\n".join(reply)
        found = re.search(r"Instantaneous power reading:\s*(\d+) Watts", self._reply)
        return [float(found[1]) if found else None]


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
    return Ipmi(argv, scope, every)
