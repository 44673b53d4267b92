"""`--help`, and the manual's reference, from the declarations that check the settings."""

import inspect
import shlex
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, is_dataclass
from typing import Any

from omegaconf import OmegaConf

from lucretius.commands.compose import ROOT, composed
from lucretius.commands.overrides import ALIASES
from lucretius.commands.settings import COMMANDS
from lucretius.commands.settings.base import walk

WIDTH = 96


@dataclass(frozen=True)
class Explanation:
    name: str
    default: str  # empty where it is unset
    meaning: str
    example: str  # a word that a shell passes on as it is


def purpose(command: str) -> str:
    return str(inspect.getdoc(COMMANDS[command])).splitlines()[0]


def explanations(command: str) -> Iterator[Explanation]:
    config = composed(command, [])
    chosen = config.pop("hydra").runtime.choices
    for name, declared, _ in walk(COMMANDS[command]):
        if not (example := declared.metadata.get("example")):
            continue
        meaning, key = declared.metadata["meaning"], ALIASES.get(name, name)
        if key in chosen:
            files = sorted((ROOT / "conf" / key.partition("@")[0]).glob("*.yaml"))
            default = chosen[key]
            meaning += f" The choices are {', '.join(file.stem for file in files)}."
        else:
            default = "" if is_dataclass(declared.type) else _shown(OmegaConf.select(config, name))
        if bounds := declared.metadata.get("within"):
            meaning += f" It runs from {bounds[0]:.10g} to {bounds[1]:.10g}."
        adds = "+" if example.startswith("{") else ""  # Hydra's mark for new keys
        word = f"{adds}{name}={example}"
        typed = f'"{word}"' if "'" in word else shlex.quote(word)
        yield Explanation(name, default, meaning, typed)


def command_help(command: str) -> str:
    takes_command = any(name == "command" for name, _, _ in walk(COMMANDS[command]))
    lines = [f"Usage: lucretius {command} [key=value ...]{' [-- COMMAND]' * takes_command}", ""]
    lines += [str(inspect.getdoc(COMMANDS[command])), ""]
    for each in explanations(command):
        lines.append(f"  {each.name}" + f"  (default: {each.default})" * bool(each.default))
        text = f"{each.meaning} Example: {each.example.replace(' ', chr(0xA0))}"
        wrapped = textwrap.wrap(text, WIDTH - 6, break_long_words=False, break_on_hyphens=False)
        lines += [f"      {line.replace(chr(0xA0), ' ')}" for line in wrapped]
    return "\n".join([*lines, "", "--cfg job shows what your words resolve to."])


def _shown(value: Any) -> str:
    if OmegaConf.is_list(value):
        return f"{len(value)} of them" if len(value) > 6 else ",".join(map(str, value))
    if value is None or OmegaConf.is_dict(value):
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:g}" if isinstance(value, float) else str(value)
