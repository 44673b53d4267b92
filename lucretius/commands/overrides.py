"""From the words that users type to the ones that Hydra needs."""

import argparse
import re
from dataclasses import dataclass, fields, is_dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

from lucretius.errors import LucretiusError, require

# Groups that are used twice: the teacher's side has names of its own.
ALIASES = {"source": "machine@source", "source_gc": "gc@source_gc", "source_jdk": "jdk@source_jdk"}


@dataclass(frozen=True)
class CommandLine:
    overrides: list[str]
    sweep: bool
    config_dirs: list[Path]
    flags: list[str]  # Hydra's own
    command: list[str]  # after --


def parse(words: list[str], settings: type[Any]) -> CommandLine:
    """Flags may stand anywhere."""
    split = words.index("--") if "--" in words else len(words)
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-cd", "--config-dir", type=Path, action="append", default=[])
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("-c", "--cfg", choices=["job", "hydra", "all"])
    try:
        known, rest = parser.parse_known_args(words[:split])
    except argparse.ArgumentError as error:
        raise LucretiusError(f"{error}. See --help.") from None
    flags = ["--help"] if known.help else ["--cfg", known.cfg] if known.cfg else []
    overrides = [_override(word, settings, known.multirun) for word in rest]
    return CommandLine(overrides, known.multirun, known.config_dir, flags, words[split + 1 :])


def quoted(text: str) -> str:
    """Text that Hydra takes as it is, with no interpolation."""
    inert = re.sub(r"(\\*)\$\{", r"\1\1\\${", text)
    return QuotedString(inert, Quote.single).with_quotes()


def _override(word: str, settings: type[Any], sweep: bool) -> str:
    key, equals, value = word.partition("=")
    types = _types(settings)
    require(
        (equals or word.startswith("~")) and not word.startswith("-"),
        f"Cannot read {word!r}. Write settings as key=value; --help lists them."
        + " Put -- before a command." * ("command" in types),
    )
    _require_known(re.split(r"[/@]", key.lstrip("+~"))[0], types)
    require(value or not equals, f"{key}= has no value. Give one, or leave it out.")
    if "float" in types.get(key, "") and (percent := re.fullmatch(r"(\d*\.?\d+) ?%", value)):
        raise LucretiusError(f"{word} is a percentage. Write {key}={float(percent[1]) / 100:g}.")
    if key in ("jdk", "source_jdk"):  # Hydra takes no number as the name of a choice
        value = ",".join(quoted(part.removeprefix("jdk")) for part in value.split(","))
    elif _is_text(types.get(key, "")) and value != "null" and not value.startswith(("'", '"')):
        parts = value.split(",") if sweep and key != "out" else [value]
        value = ",".join(map(quoted, parts))
    elif "list[" in types.get(key, "") and value != "null" and not value.startswith("["):
        value = f"[{value}]"
    return ALIASES.get(key, key) + equals + value


def _require_known(key: str, types: dict[str, str]) -> None:
    """As far as the settings are declared: the keys of a mapping are free."""
    name = ""
    for part in key.split("."):
        if part == "hydra" or not any(known.startswith(name) for known in types):
            return
        if (name := name + part) not in types:
            begun = [known for known in types if known.startswith(name.lower())]
            close = begun or get_close_matches(name.lower(), [*types, "experiment"], 1)
            remedy = f"Did you mean {close[0]}?" if close else "--help lists the settings."
            raise LucretiusError(f"There is no setting {name!r}. {remedy}")
        name += "."


def _types(settings: Any) -> dict[str, str]:
    """Each setting's annotation, by its dotted name."""
    types = {}
    for field in fields(settings):
        types[field.name] = str(field.type)
        if is_dataclass(field.type):
            types |= {f"{field.name}.{key}": kind for key, kind in _types(field.type).items()}
    return types


def _is_text(annotation: str) -> bool:
    """Paths and names are taken as typed, whatever Hydra's grammar would make of them."""
    return bool(re.search(r"\b(Path|str)\b", annotation)) and "[" not in annotation
