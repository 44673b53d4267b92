"""Any command that prints watts, a number to a line. When it ends, it is run again."""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain

from lucretius.collection.meters._meter import Meter
from lucretius.collection.meters._program import Program
from lucretius.collection.meters._sampled import PATIENCE, Sampled
from lucretius.errors import LucretiusError, require

_WATTS = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(?:w|watts?)?", re.IGNORECASE)


class Command(Sampled):
    def __init__(self, argv: Sequence[str], scope: str, every: float) -> None:
        self._program = Program(argv)
        super().__init__("command", scope, self._ask, every)

    def close(self) -> None:
        super().close()
        self._program.close()

    def _ask(self) -> Iterator[float]:
        try:
            with closing(self._program.lines()) as lines:
                first = next(lines, None)
                require(first, "The meter's command printed nothing. Have it print watts.")
                yield from map(_watts, chain([str(first)], lines))
        except TimeoutError:
            remedy = "Have it end each line and flush it, and ask for no password."
            cause = f"printed no line in {PATIENCE} s"
            raise LucretiusError(f"The meter's command {cause}. {remedy}") from None
        except ChildProcessError as error:
            raise LucretiusError(f"The meter's command {error}. Mend it.") from None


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
