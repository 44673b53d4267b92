"""Composes a command's settings with Hydra, and checks them."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from omegaconf import DictConfig, OmegaConf

from lucretius.commands.overrides import CommandLine, parse, quoted
from lucretius.commands.settings import COMMANDS
from lucretius.errors import LucretiusError, require

_PACKAGE = Path(__file__).parents[1]
ROOT = _PACKAGE if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent  # a wheel, or a checkout


@dataclass(frozen=True)
class Invocation:
    name: str  # of the command, which a study may choose
    line: CommandLine
    settings: Any  # of a sweep, those of its first job; None where Hydra answers a flag itself


def prepare(name: str, words: list[str]) -> Invocation:
    """Everything that can be checked before the work starts."""
    name, words = _with_experiment(name, words)
    schema = COMMANDS[name]
    ConfigStore.instance().store("schema", schema)
    line = parse(words, schema)
    folders = _own_folders(line)
    _register_outside_choices(line, [ROOT / "conf", *folders])
    search_path = f"hydra.searchpath=[{','.join(quoted(f'file://{f}') for f in folders)}]"
    line = replace(line, overrides=[*line.overrides, search_path])
    if line.flags:
        return Invocation(name, line, None)
    if line.sweep:
        require(name == "run", f"Only `run` sweeps. Call `lucretius {name}` once per value.")
        return Invocation(name, line, _rehearse(name, parsed(line)))
    config = composed(name, line.overrides)
    settings = typed(config, config.pop("hydra"))
    if line.command:
        require("command" in config, f"`lucretius {name}` takes no command after --. Remove it.")
        settings.command = line.command
    return Invocation(name, line, settings)


def typed(config: DictConfig, hydra_config: Any) -> Any:
    """The checked settings. A group's unset name becomes that of its YAML file."""
    for group, choice in hydra_config.runtime.choices.items():
        node = None if "/" in group else config.get(group.rpartition("@")[2])
        if isinstance(node, DictConfig) and node.get("name") == "":
            node.name = choice
    return OmegaConf.to_object(config)


def composed(name: str, overrides: list[str]) -> DictConfig:
    ConfigStore.instance().store("schema", COMMANDS[name])
    with hydra.initialize_config_dir(str(ROOT / "conf"), version_base="1.3"):
        config = hydra.compose(name, overrides, return_hydra_config=True)
    OmegaConf.set_struct(config, False)
    return config


def parsed(line: CommandLine) -> list[Override]:
    return OverridesParser.create().parse_overrides(line.overrides)


def _rehearse(name: str, overrides: list[Override]) -> Any:
    """Try each value of a sweep, so that a typo starts nothing. Returns the first good settings.

    A value out of range fails only its own jobs, unless no value is good.
    """
    choices = [
        [f"{o.get_key_element()}={v}" for v in o.sweep_string_iterator()]
        if o.is_discrete_sweep()
        else [str(o.input_line)]
        for o in overrides
    ]
    good, refusals = [], []
    for turn in range(min(max(map(len, choices)), 12)):
        config = composed(name, [values[turn % len(values)] for values in choices])
        try:
            good.append(typed(config, config.pop("hydra")))
        except LucretiusError as refusal:
            refusals.append(refusal)
    if not good:
        raise refusals[0]
    return good[0]


def _own_folders(line: CommandLine) -> list[Path]:
    """Users' own YAML files lie in ./conf, or in the folder given as --config-dir."""
    built_in = ROOT / "conf"
    for folder in line.config_dirs:
        require(folder.is_dir(), f"--config-dir {folder} is not a folder. Check the path.")
    folders = {f.resolve() for f in [*line.config_dirs, Path("conf")] if f.is_dir()} - {built_in}
    for file in (file for folder in folders for file in folder.glob("*/*.y*ml")):
        require(file.suffix == ".yaml", f"Hydra reads only .yaml files. Rename {file}.")
        twin = built_in / file.parent.name / file.name
        require(  # a clone holds exact copies of what was installed from it
            not twin.exists() or twin.read_bytes() == file.read_bytes(),
            f"{file} has the name of a built-in, which would be used in its place. Rename it.",
        )
    return sorted(folders)


def _register_outside_choices(line: CommandLine, folders: list[Path]) -> None:
    """A family or a meter of another package is chosen by its name, and needs no YAML file."""
    for group, _, names in (word.partition("=") for word in line.overrides):
        if group in ("student", "meter") and re.fullmatch(r"[\w.:,-]+", names):
            for name in names.split(","):
                if not any((folder / group / f"{name}.yaml").exists() for folder in folders):
                    ConfigStore.instance().store(name, _defaults(group, name), group)


def _defaults(group: str, name: str) -> dict[str, Any]:
    if group == "meter":
        return {"kind": name}
    from lucretius.models import families  # scikit-learn is slow to import

    return families.defaults(name)


def _with_experiment(name: str, words: list[str]) -> tuple[str, list[str]]:
    """`experiment=NAME` stands for the words in `experiments/NAME.yaml`. Typed words win."""
    own = words[: words.index("--")] if "--" in words else words
    chosen = [word for word in own if word.startswith("experiment=")]
    if not chosen:
        return name, words
    folders = [ROOT / "experiments", Path("experiments")]
    files = {file.stem: file for folder in folders for file in sorted(folder.glob("*.yaml"))}
    choice = chosen[-1].partition("=")[2]
    require(choice in files, f"There is no experiment {choice!r}. Choose {', '.join(files)}.")
    given = dict(word.partition("=")[::2] for word in own)
    data = ROOT / "conf" / "data" / f"{given.get('data', 'demo')}.yaml"
    require(data.exists(), f"There is no data {data.stem!r} for a study. See --help.")
    study: Any = OmegaConf.merge({"data": OmegaConf.load(data)}, OmegaConf.load(files[choice]))
    require("settings" in study, f"{files[choice]} has no `settings`. See experiments/band.yaml.")
    name = study.get("command", "run")
    settings = [f"{key}={value}" for key, value in study.settings.items() if key not in given]
    rest = [word for word in words if word not in (*chosen, "-m", "--multirun")]
    return name, [*["-m", f"study={choice}"] * (name == "run"), *settings, *rest]
