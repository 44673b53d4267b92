"""Starts a command, whose module is imported only once its settings have been checked."""

import atexit
import gc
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
from lucretius.commands.terminal import say
from lucretius.tracking.location import database_file
from lucretius.training.forked import Forked


def launch(name: str, words: list[str]) -> int:
    """Run `commands/NAME.py` on the settings that `conf/NAME.yaml` and the words give."""
    # Importing the libraries makes a million objects that live to the end. At Python's default
    # threshold, the collector would spend a tenth of a short run on looking them over.
    gc.set_threshold(100_000, 20, 100)
    atexit.register(gc.freeze)
    if name == "run":
        words = with_rerun(words)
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
    new = bool((database := database_file()) and not database.exists())
    # Building a store takes as long as the imports that come before its first use.
    with Forked(_create_store, call.name == "run" and new and "mlflow" not in sys.modules):
        if isinstance(call.settings, RunSettings) and not any("student." in key for key in varied):
            call.settings.student_family()  # a wrong setting is refused before MLflow is imported
        if call.line.sweep:
            sweep = import_module("lucretius.commands.sweep")
            return int(sweep.main(call.settings, varied, lambda job: through_hydra(job, ["-m"])))
        module = call.name + "_" * iskeyword(call.name)
        return import_module(f"lucretius.commands.{module}").main(call.settings) or 0


def _create_store() -> None:
    import_module("lucretius.tracking.store").open_store()
