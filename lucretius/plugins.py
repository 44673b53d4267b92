"""Finding families, meters and sensors: ours, those of installed packages, and import paths."""

import pkgutil
from dataclasses import dataclass
from typing import Any

from lucretius.errors import LucretiusError, require


@dataclass(frozen=True)
class Registry:
    """Built-ins are the public modules of `package`, each of which defines `attribute`.

    Other packages add theirs as entry points of `group`. A user may also name one by its import
    path, as `package.module:Name`, or as `package.module` if that defines `attribute`.
    """

    noun: str
    group: str
    package: str
    attribute: str

    def built_in(self) -> list[str]:
        modules = pkgutil.iter_modules(pkgutil.resolve_name(self.package).__path__)
        return [module.name for module in modules if module.name[0] != "_"]

    def installed(self) -> dict[str, str]:
        """The import path of each entry point, by its name. Nothing is imported."""
        from importlib.metadata import entry_points  # slow, and built-ins do without it

        return {point.name: point.value for point in entry_points(group=self.group)}

    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.built_in(), *sorted(self.installed())]))

    def path(self, name: str) -> str:
        """The import path that a name stands for. Nothing is imported."""
        if name in self.built_in():
            return f"{self.package}.{name}"
        path = self.installed().get(name, name)
        require(
            path != name or "." in name or ":" in name,
            f"There is no {self.noun} {name!r}. Choose {', '.join(self.names())}, "
            "or give an import path such as package.module:Name.",
        )
        return path

    def load(self, name: str) -> Any:
        """Only for a name that the user gave: an import path runs code."""
        path = self.path(name)
        try:
            return pkgutil.resolve_name(path if ":" in path else f"{path}:{self.attribute}")
        except (ImportError, AttributeError, ValueError) as error:
            raise LucretiusError(
                f"Cannot import the {self.noun} {name} ({error}). Install its package, or add its "
                "folder to PYTHONPATH."
            ) from error
