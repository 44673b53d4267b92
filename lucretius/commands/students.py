"""Lets `student=` name a family from outside the package, which has no YAML file."""

from pathlib import Path

from hydra.core.config_store import ConfigStore

from lucretius.commands.compose import ROOT
from lucretius.commands.overrides import parse
from lucretius.commands.settings.training import RunSettings


def offer_students(words: list[str]) -> None:
    """Make a choice of each installed family or import path that the words give as `student=`."""
    given = [word.removeprefix("student=") for word in words if word.startswith("student=")]
    flags = [word for word in words if not word.startswith("experiment=")]
    folders = [ROOT / "conf", Path("conf"), *parse(flags, RunSettings).config_dirs]
    for name in (name.strip("'\"") for names in given for name in names.split(",")):
        if not any((folder / "student" / f"{name}.yaml").exists() for folder in folders):
            from lucretius.models import families  # slow, and built-in choices do without it

            if name in families.names() or "." in name or ":" in name:
                ConfigStore.instance().store(name, families.defaults(name), group="student")
