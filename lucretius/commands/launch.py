"""Composes a command's settings with Hydra, checks them, and only then imports the command."""

import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from lucretius.commands.overrides import translate

_PACKAGE = Path(__file__).parents[1]
ROOT = _PACKAGE if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent  # a wheel, or a checkout


def launch(name: str, words: list[str]) -> int:
    """Run `commands/NAME.py` on `commands/settings/NAME.py` and `conf/NAME.yaml`."""
    schema = import_module(f"lucretius.commands.settings.{name}").Settings
    split = words.index("--") if "--" in words else len(words)
    words, command = words[:split], words[split + 1 :]
    ConfigStore.instance().store("schema", schema)
    composed = []
    os.environ["HYDRA_FULL_ERROR"] = "1"
    sys.argv = [f"lucretius {name}", *translate(words, schema)]

    def job(config: DictConfig) -> None:
        composed.append(named(config))

    hydra.main(str(ROOT / "conf"), name, version_base="1.3")(job)()
    if not composed:  # Hydra answered a flag such as --cfg itself
        return 0
    settings: Any = OmegaConf.to_object(composed[0])
    if command:
        settings.command = command
    return import_module(f"lucretius.commands.{name}").main(settings) or 0


def named(config: DictConfig) -> DictConfig:
    for group, choice in HydraConfig.get().runtime.choices.items():
        node = config.get(group.rpartition("@")[2]) if "/" not in group else None
        if isinstance(node, DictConfig) and node.get("name") == "":
            node.name = choice
    return config
