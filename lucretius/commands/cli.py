"""`lucretius COMMAND key=value ...`: picks the command, and turns any failure into one line."""

import logging
import signal
import sys
from io import TextIOWrapper
from itertools import takewhile
from pathlib import Path
from types import FrameType
from typing import NoReturn

from lucretius.collection.sudo import handing_back
from lucretius.commands.failures import EXPECTED, explain
from lucretius.commands.help import purpose
from lucretius.commands.launch import launch
from lucretius.commands.settings import COMMANDS
from lucretius.commands.terminal import note, say

USAGE = "\n".join(
    ["Usage: lucretius COMMAND [key=value ...]", ""]
    + [f"  {name:<11}{purpose(name)}" for name in COMMANDS]
    + ["", "lucretius COMMAND --help explains its settings."]
)


def main(argv: list[str] | None = None) -> NoReturn:
    name, *words = (sys.argv[1:] if argv is None else argv) or ["--help"]
    if name in ("-h", "--help", "help"):
        say(USAGE)
        sys.exit(0)
    if name not in COMMANDS:
        note(f"error: There is no command {name!r}. Choose {', '.join(COMMANDS)}.")
        sys.exit(2)
    if isinstance(sys.stdout, TextIOWrapper):  # a name that the terminal cannot show ends no run
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.basicConfig(format="note: %(message)s")
    signal.signal(signal.SIGTERM, _terminate)
    try:
        with handing_back(*_written(words)):
            sys.exit(launch(name, words))
    except KeyboardInterrupt:
        note("Interrupted.")
        sys.exit(130)
    except EXPECTED as error:
        note(f"error: {explain(error)}")
        sys.exit(1)


def _written(words: list[str]) -> list[Path]:
    """Where a command may leave files."""
    own = takewhile(lambda word: word != "--", words)
    named = [word.partition("=")[2] for word in own if word.startswith(("out=", "record="))]
    return [Path(name.strip("'\"")) for name in ("mlflow.db", "mlruns", "outputs", *named) if name]


def _terminate(number: int, frame: FrameType | None) -> NoReturn:
    sys.exit(128 + number)  # unwinds, so that runs are closed and JVMs stopped
