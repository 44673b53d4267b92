from dataclasses import dataclass

from lucretius.commands.settings.base import Base, within


@dataclass
class Settings(Base):
    port: int = 5000

    def __post_init__(self) -> None:
        within("port", self.port, 1, 65535)
