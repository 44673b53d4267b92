"""`lucretius COMMAND key=value ...`: picks the command, and turns any failure into one line."""

import logging
import signal
import sys
from io import TextIOWrapper
from types import FrameType
from typing import NoReturn

from lucretius.commands.failures import EXPECTED, explain
from lucretius.commands.launch import launch
from lucretius.commands.terminal import note, say

COMMANDS = {
    "run": "port a power model to another machine, GC or JDK, or train a first one",
    "collect": "record a trace of workloads, or of -- COMMAND",
    "compare": "compare model families on traces",
    "budget": "show how much destination data a port needs",
    "predict": "estimate watts and joules for a trace",
    "measure": "like time, for energy: estimate the joules of -- COMMAND",
    "serve": "export this machine's estimated power to Prometheus",
    "plan": "choose which nodes of a cluster to run",
    "doctor": "say which meters, probes, JDKs and privileges this machine has",
    "ui": "browse runs in MLflow",
}
USAGE = "\n".join(
    ["Usage: lucretius COMMAND [key=value ...]", ""]
    + [f"  {name:<9}{purpose}" for name, purpose in COMMANDS.items()]
    + ["", "lucretius COMMAND --help lists its settings."]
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
        sys.exit(launch(name, words))
    except KeyboardInterrupt:
        note("Interrupted.")
        sys.exit(130)
    except EXPECTED as error:
        note(f"error: {explain(error)}")
        sys.exit(1)


def _terminate(number: int, frame: FrameType | None) -> NoReturn:
    sys.exit(128 + number)  # unwinds, so that runs are closed and JVMs stopped
