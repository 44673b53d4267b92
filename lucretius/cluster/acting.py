"""Carrying out a plan with the user's own commands."""

import shlex
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lucretius.cluster.spec import Commands
from lucretius.errors import LucretiusError
from lucretius.models.family import Array


@dataclass(frozen=True)
class Step:
    action: str  # start, drain or stop
    node: str

    def words(self, commands: Commands) -> list[str]:
        return [word.replace("{node}", self.node) for word in getattr(commands, self.action)]


def steps(names: Sequence[str], running: Array, planned: Array) -> list[Step]:
    """Capacity is added before any is drained, and drained before any is stopped."""
    joining, leaving = planned & ~running, running & ~planned
    return [
        Step(action, name)
        for action, chosen in (("start", joining), ("drain", leaving), ("stop", leaving))
        for name, is_chosen in zip(names, chosen, strict=True)
        if is_chosen
    ]


def act(todo: Sequence[Step], commands: Commands, announce: Callable[[str], None]) -> None:
    """Run the steps in order, and halt at the first that fails."""
    for done, step in enumerate(todo):
        words = step.words(commands)
        announce(f"{step.action} {step.node}: {shlex.join(words)}")
        if failure := _run(words, commands.timeout_seconds):
            raise LucretiusError(
                f"Could not {step.action} {step.node}: {words[0]} {failure}. Halted after {done} "
                f"of {len(todo)} steps. Check that node, and any that are drained but not stopped."
            )


def _run(words: list[str], seconds: float) -> str | None:
    try:
        status = subprocess.run(words, stdin=subprocess.DEVNULL, timeout=seconds).returncode
    except subprocess.TimeoutExpired:
        return f"took over {seconds:g} s"
    except (OSError, ValueError) as error:
        return f"cannot be run ({error})"
    return f"ended with status {status}" if status else None
