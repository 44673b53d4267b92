"""Any command that prints watts, a number to a line. When it ends, it is run again."""

import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence

from lucretius.collection.meters import Meter
from lucretius.collection.meters._sampled import Sampled
from lucretius.errors import LucretiusError, require

_WATTS = re.compile(r"([-+]?[\d.]+(?:e[-+]?\d+)?)\s*(?:w|watts?)?", re.IGNORECASE)


class Command(Sampled):
    def __init__(self, argv: Sequence[str], scope: str, every: float) -> None:
        self._argv = argv
        self._process: subprocess.Popen[str] | None = None
        super().__init__("command", scope, self._ask, every)

    def close(self) -> None:
        super().close()
        if self._process:
            self._process.kill()

    def _ask(self) -> Iterator[float]:
        self._process = process = subprocess.Popen(
            self._argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
        )
        with process:
            try:
                for line in filter(None, map(str.strip, process.stdout or ())):
                    yield _watts(line)
                status = process.wait()
                require(not status, f"The meter's command ended with status {status}. Mend it.")
            finally:
                process.kill()


def _watts(line: str) -> float:
    if number := _WATTS.fullmatch(line):
        return float(number[1])
    remedy = "Have it print only watts, such as 42.5."
    raise LucretiusError(f"The meter's command printed {line[:60]!r}. {remedy}")


def open_meter(command: Sequence[str], scope: str = "wall", every: float = 1) -> Meter:
    require(
        command and shutil.which(command[0]),
        f"meter.command names no program in {list(command[:1])}. Write [program,argument,...].",
    )
    return Command(command, scope, every)
