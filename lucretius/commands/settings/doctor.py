from dataclasses import dataclass, field

from lucretius.commands.settings.base import Base
from lucretius.commands.settings.metering import Metering


@dataclass
class Settings(Base):
    meter: Metering = field(default_factory=Metering)  # auto: try each local meter
