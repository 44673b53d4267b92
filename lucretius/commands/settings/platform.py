"""What a model belongs to: a machine, a GC and a JDK. An unset `name` is that of the YAML file."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from lucretius.commands.settings.base import setting
from lucretius.footprint import Tariff


@dataclass
class Machine:
    name: str = setting("", "The machine's name in results. Live, it is the host name.", "web-1")
    description: str = setting("", "A note for people.", "'The new web servers'")
    trace: Path | None = setting(None, "A recording of this machine.", "new.csv", exists=True)
    profile: dict[str, float] = setting(
        {}, "The curve from which simulated watts are made.", "{idle:30,peak:110}"
    )


@dataclass
class Gc:
    name: str = setting("", "The collector's name in results.", "shenandoah")
    flags: list[str] = setting([], "The JVM flags that choose it.", "['-XX:+UseShenandoahGC']")


@dataclass
class JdkChoice:
    name: str = setting("", "The name of this choice.", "temurin")
    version: int | None = setting(None, "The major version. Unset: JAVA_HOME's, or PATH's.", "21")
    home: Path | None = setting(None, "The folder of a JDK.", "/opt/jdk-21")


@dataclass
class HardwareFacts:
    """The keywords of `lucretius.from_hardware`, which checks them."""

    cpu: str | None = setting(
        None,
        "The processor's name. It describes another machine, so nothing is read from this one.",
        "'Intel Xeon E5-2650'",
    )
    sockets: int | None = setting(None, "The processor packages of the whole host.", "2")
    cores: int | None = setting(None, "The physical cores of the whole host.", "32")
    threads: int | None = setting(None, "The hardware threads of the whole host.", "64")
    memory_gb: float | None = setting(None, "The memory of the whole host.", "256")
    tdp_watts: float | None = setting(None, "The thermal design power of one socket.", "205")
    idle_watts: float | None = setting(None, "What the whole host draws at rest.", "120")
    peak_watts: float | None = setting(None, "What the whole host draws at full load.", "450")
    vcpus: float | None = setting(None, "A VM's or container's part of the host's threads.", "4")
    scope: str | None = setting(
        None, "What the watts cover: package, package+dram or wall. Unset: wall.", "package"
    )

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


@dataclass
class TariffFacts:
    """The fields of `Tariff`. Nothing is fetched, and nothing is assumed."""

    grams_per_kwh: float | None = setting(
        None, "The grid's carbon intensity, in grams of CO2e per kWh.", "380", within=(0, 5000)
    )
    price_per_kwh: float | None = setting(
        None, "The price of one kWh, in your own currency.", "0.24", within=(0, 1e6)
    )
    pue: float | None = setting(
        None, "The building's power usage effectiveness. Unset: none counts.", "1.4", within=(1, 10)
    )

    def tariff(self) -> Tariff:
        return Tariff(**asdict(self))
