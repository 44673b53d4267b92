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
from lucretius.commands.terminal import say


def launch(name: str, words: list[str]) -> int:
    """Run `commands/NAME.py` on the settings that `conf/NAME.yaml` and the words give."""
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
    if call.line.sweep:
        varied = [o.get_key_element() for o in parsed(call.line) if o.is_sweep_override()]
        sweep = import_module("lucretius.commands.sweep")
        return int(sweep.main(call.settings, varied, lambda job: through_hydra(job, ["-m"])))
    module = call.name + "_" * iskeyword(call.name)
    return import_module(f"lucretius.commands.{module}").main(call.settings) or 0
