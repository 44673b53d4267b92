"""What a family's class is called, and which class a name stands for.

A name that the user gives may be an import path, which runs code. A name in a saved model is only
looked up among the families that the user has already chosen to install, list or import.
"""

import os
import sys
from contextlib import suppress
from functools import cache
from typing import Any

from lucretius.errors import LucretiusError
from lucretius.plugins import Registry

FAMILIES = Registry("model family", "lucretius.families", "lucretius.models.families", "FAMILY")
LISTED = "LUCRETIUS_FAMILIES"  # the environment variable of import paths, with commas between
_defined: dict[str, type] = {}


def register(family: type) -> None:
    """Every subclass of `Family` is registered as it is defined."""
    _defined[_import_path(family)] = family


@cache
def name_of(family: type) -> str:
    """Its module's name if it is ours, its entry point's if it has one, or else its import path."""
    if family.__module__.startswith("lucretius.models."):
        return family.__module__.rpartition(".")[2]
    for name, path in FAMILIES.installed().items():
        with suppress(LucretiusError):  # another package's entry point may be broken
            if path.partition(":")[0] in sys.modules and FAMILIES.load(name) is family:
                return name
    return _import_path(family)


def given(name: str) -> Any:
    """What a name from the user stands for."""
    return _defined.get(name) or FAMILIES.load(name)


def saved(name: str) -> Any:
    """What a name from a manifest stands for. The name itself is never imported."""
    if name in FAMILIES.built_in() or name in FAMILIES.installed():
        return FAMILIES.load(name)
    if name not in _defined:
        for path in os.environ.get(LISTED, "").replace(",", " ").split():
            FAMILIES.load(path)
    for path in FAMILIES.installed().values():  # it may have been saved before it was packaged
        if name not in _defined:
            with suppress(LucretiusError):
                FAMILIES.load(path)
    if name not in _defined:
        raise LucretiusError(
            f"There is no model family {name!r:.100} here, and loading a model imports nothing "
            "that it names. Install the package that provides the family. If you trust the code "
            f"and it has no package, import it first or set {LISTED} to its import path."
        )
    return _defined[name]


def _import_path(family: type) -> str:
    return f"{family.__module__}:{family.__qualname__}"
