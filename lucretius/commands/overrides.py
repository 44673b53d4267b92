"""From the words that users type to the ones that Hydra needs."""

import re
from dataclasses import fields
from difflib import get_close_matches
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

from lucretius.errors import LucretiusError

# Groups that are used twice: the teacher's side has names of its own.
ALIASES = {"source": "machine@source", "source_gc": "gc@source_gc", "source_jdk": "jdk@source_jdk"}
SWEEP_FLAGS = ("-m", "--multirun")
_FLAGS_WITH_VALUE = ("--config-dir", "-cd", "--cfg", "-c", "--package", "-p")


def translate(words: list[str], settings: type[Any]) -> list[str]:
    """Flags come first, wherever they were typed."""
    flags, overrides = [], []
    sweep = any(word in SWEEP_FLAGS for word in words)
    for before, word in zip(["", *words], words, strict=False):
        if word.startswith("-") or before in _FLAGS_WITH_VALUE:
            flags.append(word)
        else:
            overrides.append(_override(word, settings, sweep))
    return flags + overrides


def _override(word: str, settings: type[Any], sweep: bool) -> str:
    key, equals, value = word.partition("=")
    types = {field.name: str(field.type) for field in fields(settings)}
    top = re.split(r"[./@]", key)[0]
    if not key.startswith(("+", "~")) and top not in (*types, "hydra", "experiment"):
        close = get_close_matches(top.lower(), [*types, "experiment"], 1)
        remedy = f"Did you mean {close[0]}?" if close else "--help lists the settings."
        raise LucretiusError(f"There is no setting {top!r}. {remedy}")
    values = value.split(",") if sweep else [value]
    if key in ("jdk", "source_jdk"):  # Hydra takes no number as the name of a choice
        value = ",".join(_quoted(v.removeprefix("jdk")) for v in value.split(","))
    elif _is_text(types.get(key, "")) and value != "null" and not value.startswith(("'", '"')):
        value = ",".join(map(_quoted, values))
    return ALIASES.get(key, key) + equals + value


def _is_text(annotation: str) -> bool:
    """Paths and names are taken as typed, whatever Hydra's grammar would make of them."""
    return bool(re.search(r"\b(Path|str)\b", annotation)) and "[" not in annotation


def _quoted(text: str) -> str:
    inert = re.sub(r"(\\*)\$\{", r"\1\1\\${", text)
    return QuotedString(inert, Quote.single).with_quotes()
