"""Starts a command, whose module is imported only once its settings have been checked."""

import os
import sys
from collections.abc import Callable
from importlib import import_module
from keyword import iskeyword

import hydra
from omegaconf import DictConfig

from lucretius.commands.compose import ROOT, parsed, prepare
from lucretius.commands.help import command_help
from lucretius.commands.rerun import with_rerun
from lucretius.commands.settings.training import RunSettings
from lucretius.commands.students import offer_students
from lucretius.commands.terminal import say


def launch(name: str, words: list[str]) -> int:
    """Run `commands/NAME.py` on the settings that `conf/NAME.yaml` and the words give."""
    if name == "run":
        words = with_rerun(words)
        offer_students(words)
    call = prepare(name, words)

    def through_hydra(job: Callable[[DictConfig], None], flags: list[str]) -> None:
        os.environ["HYDRA_FULL_ERROR"] = "1"
        sys.argv = [f"lucretius {call.name}", *flags, *call.line.overrides]
        hydra.main(str(ROOT / "conf"), call.name, version_base="1.3")(job)()

    if call.line.flags == ["--help"]:
        say(command_help(call.name))
        return 0
    if call.line.flags:
        through_hydra(lambda _: None, call.line.flags)
        return 0
    varied = {
        override.get_key_element(): list(map(str, override.sweep_string_iterator()))
        for override in parsed(call.line)
        if override.is_discrete_sweep()
    }
    if isinstance(call.settings, RunSettings) and not any("student." in key for key in varied):
        call.settings.student_family()  # a wrong setting is refused before MLflow is imported
    if call.line.sweep:
        sweep = import_module("lucretius.commands.sweep")
        return int(sweep.main(call.settings, varied, lambda job: through_hydra(job, ["-m"])))
    module = call.name + "_" * iskeyword(call.name)
    return import_module(f"lucretius.commands.{module}").main(call.settings) or 0
