"""Where traces come from: the group `data`, and the setting `read`."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from lucretius.commands.settings.base import setting
from lucretius.errors import require


@dataclass
class Data:
    name: str = setting("", "The data set's name.", "cloudsuite")
    source: str = setting("", "The machine that a study ports from.", "muA")
    sources: str = setting("", "All the machines that a study ports from.", "muA,muC")
    destination: str = setting("", "The machine that a study ports to.", "muB")
    cache: Path | None = setting(
        None, "The folder for downloads. Unset: LUCRETIUS_CACHE, or your cache folder.", "cache"
    )
    url: str | None = setting(None, "A mirror to download from.", "https://mirror.example/data")

    def __post_init__(self) -> None:
        require(
            "@" not in urlsplit(self.url or "").netloc,
            "data.url holds a password, which would be logged. Put it in ~/.netrc.",
        )

    @property
    def machines(self) -> list[str]:
        return sorted([*self.sources.split(","), self.destination])


@dataclass
class ReadOptions:
    """The keywords of `lucretius.read_trace`."""

    columns: dict[str, str] = setting({}, "Maps a file's column names to ours.", "{Watts:power}")
    features: list[str] | None = setting(
        None, "The features to use. Unset: every number column.", "[cpu,disk]"
    )
    exclude: list[str] = setting([], "Columns to leave out, unread.", "[fan_rpm]")
    meter_log: Path | None = setting(
        None, "A log of time and watts, for a trace that has no power.", "pdu.csv", exists=True
    )
    timezone: str | None = setting(
        None, "The zone of date-times that name none. Unset: UTC.", "Europe/Madrid"
    )
