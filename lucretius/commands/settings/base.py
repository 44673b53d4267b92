"""What the settings of all commands share."""

import json
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from lucretius.errors import require


@dataclass
class Base:
    """Each command's `Settings` extend this, and check their ranges in `__post_init__`."""

    def __post_init__(self) -> None:
        pass


def within(name: str, value: float | None, low: float, high: float, hint: str = "") -> None:
    """Refuse a value outside the closed range, and NaN. None is a setting that is not used."""
    require(
        value is None or low <= value <= high,
        f"{name}={value} is out of range. Give a value from {low:g} to {high:g}. {hint}".strip(),
    )


def existing(name: str, path: Path | None) -> None:
    require(path is None or path.exists(), f"{name}={path} does not exist. Check the path.")


def out_folder(out: Path | None, command: str) -> Path:
    """The folder for results, made now so that one that cannot be written fails before the work."""
    folder = out or Path("outputs", f"{command}-{datetime.now():%Y%m%d-%H%M%S-%f}")
    require(not folder.is_file(), f"out={folder} is a file. Give a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def as_plain(settings: Base) -> dict[str, Any]:
    """The resolved settings as plain data, for logging, less any that could hold a secret."""
    text = json.dumps(asdict(settings), default=str)
    plain: dict[str, Any] = json.loads(text, object_hook=_without_secrets)
    return plain


def _without_secrets(part: dict[str, Any]) -> dict[str, Any]:
    def cleaned(key: str, value: Any) -> Any:
        if key == "options" and isinstance(value, dict):
            return list(value)
        if key == "flags" and isinstance(value, list):
            return [flag if flag.startswith("-X") else flag.partition("=")[0] for flag in value]
        if key in ("command", "args") and isinstance(value, list):
            return value[:1] if key == "command" else []
        return value

    return {key: cleaned(key, value) for key, value in part.items()}
