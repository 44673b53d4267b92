"""The group `data`: where the recordings of named machines come from."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from lucretius.errors import require


@dataclass
class Data:
    name: str = ""
    source: str = ""  # the machines that studies use: one source,
    sources: str = ""  # all of them, joined by commas,
    destination: str = ""  # and the destination
    cache: Path | None = None  # for downloads; unset: LUCRETIUS_CACHE, or the user's cache folder
    url: str | None = None  # of a mirror

    def __post_init__(self) -> None:
        require(
            "@" not in urlsplit(self.url or "").netloc,
            "data.url holds a password, which would be logged. Put it in ~/.netrc.",
        )

    @property
    def machines(self) -> list[str]:
        return sorted([*self.sources.split(","), self.destination])
