"""The watts of a chassis, from a BMC's Redfish service. The names are those of DMTF's schemas."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from lucretius.collection.meters._meter import COMPONENT, Meter, plausible, scope_of
from lucretius.collection.meters._redfish_service import RedfishService, dig
from lucretius.collection.meters._sampled import Sampled
from lucretius.errors import LucretiusError, require

# Values of ChassisType. Those that are in none of these sets are parts, such as Card and Zone.
_ONE_MACHINE = {"RackMount", "StandAlone", "Blade", "Sled", "Cartridge"}
_UNSPECIFIC = {"Enclosure", "Drawer", "Shelf", "Other", None}
_MANY_MACHINES = {"Rack", "RackGroup", "Row", "Pod", "PowerStrip", "ImmersionTank"}
# Values of PhysicalContext.
_PART = re.compile(r"CPU|GPU|Memory|Accelerator|ASIC|FPGA|Fan|Storage|Network|Voltage|Cooling")
_TOTAL = re.compile(r"(power_)?(total|sys|system|chassis)_?(power|pwr)", re.IGNORECASE)


@dataclass(frozen=True)
class Reading:
    """Where some watts stand."""

    device: str  # a chassis' id, or CHASSIS/SENSOR
    link: str
    place: tuple[str | int, ...]
    whole: bool  # of the chassis
    period: float = 0


def open_meter(
    url: str,
    device: str | None = None,
    scope: str | None = None,
    certificate: Path | None = None,
    fingerprint: str | None = None,
    verify: bool = True,
    every: float = 1,
) -> Meter:
    service = RedfishService(url, str(certificate) if certificate else verify, fingerprint)
    links = service.members(dig(service.get("/redfish/v1/"), "Chassis", "@odata.id"))
    chassis = {str(dig(each, "Id")): each for each in map(service.get, links) if dig(each, "Id")}
    reading = _named(service, chassis, device) if device else _of_the_machine(service, chassis)
    kind = _kind(chassis[reading.device.partition("/")[0]])
    require(
        scope or kind not in _MANY_MACHINES,
        f"Chassis {reading.device} is a {kind}, which serves many machines. Choose another "
        "meter.device, or add meter.scope=wall if it serves only this one.",
    )
    whole = reading.whole and kind in _ONE_MACHINE | _UNSPECIFIC
    scope = scope_of(f"Chassis {reading.device}", "platform" if whole else COMPONENT, scope)
    meter = Sampled(
        "redfish", scope, lambda: [_watts(service.get(reading.link), reading.place)], every
    )
    meter.period = reading.period
    return meter


def _of_the_machine(service: RedfishService, chassis: dict[str, Any]) -> Reading:
    for kinds in (_ONE_MACHINE, _UNSPECIFIC):
        totals = (_total(service, each) for each in chassis.values() if _kind(each) in kinds)
        if found := [reading for reading in totals if reading]:
            choices = " or ".join(reading.device for reading in found)
            require(len(found) == 1, f"Several chassis report power. Choose meter.device={choices}")
            return found[0]
    raise _refusal(service, chassis, "No chassis reports the power of one whole machine.")


def _named(service: RedfishService, chassis: dict[str, Any], device: str) -> Reading:
    name, _, sensor = device.partition("/")
    found = None
    if name in chassis and sensor:
        found = next((r for r in _sensors(service, chassis[name]) if r.device == device), None)
    elif name in chassis:
        found = _total(service, chassis[name]) or next(_summaries(service, chassis[name]), None)
    if not found:
        raise _refusal(service, chassis, f"Chassis {device} reports no power.")
    return found


def _refusal(service: RedfishService, chassis: dict[str, Any], cause: str) -> LucretiusError:
    others = (
        f"{reading.device} (in a {_kind(each) or 'chassis'})"
        for each in chassis.values()
        for reading in list(islice(_summaries(service, each), 1)) or _sensors(service, each)
    )
    choices = " or ".join(islice(others, 12))
    remedy = f"Choose another meter, or meter.device={choices}" if choices else ""
    return LucretiusError(f"{cause} {remedy or 'Check meter.url, or choose another meter.'}")


def _kind(chassis: Any) -> str | None:
    """NVIDIA's GPU boards have ids that start with HGX, and some call themselves RackMount."""
    kind = (
        "PowerStrip" if dig(chassis, "Links", "PowerDistribution") else dig(chassis, "ChassisType")
    )
    return "Module" if str(chassis["Id"]).startswith("HGX_") else kind and str(kind)


def _total(service: RedfishService, chassis: Any) -> Reading | None:
    readings = chain(_summaries(service, chassis), _sensors(service, chassis))
    return next((reading for reading in readings if reading.whole), None)


def _summaries(service: RedfishService, chassis: Any) -> Iterator[Reading]:
    """From EnvironmentMetrics, and then from the older Power."""
    name, place = str(chassis["Id"]), ("PowerWatts", "Reading")
    link = dig(chassis, "EnvironmentMetrics", "@odata.id")
    if plausible(_watts(metrics := service.get(link), place)):
        sensor = service.get(dig(metrics, "PowerWatts", "DataSourceUri"))
        yield Reading(name, link, place, not _is_part(sensor), _period(sensor))
    link = dig(chassis, "Power", "@odata.id")
    power = service.get(link)
    for at, control in enumerate(dig(power, "PowerControl") or []):
        if plausible(_watts(power, consumed := ("PowerControl", at, "PowerConsumedWatts"))):
            yield Reading(name, link, consumed, not _is_part(control))


def _sensors(service: RedfishService, chassis: Any) -> Iterator[Reading]:
    """A chassis may have hundreds, and each costs a request, so the likely ones come first."""
    links = service.members(dig(chassis, "Sensors", "@odata.id"))
    for link in sorted(links, key=lambda link: not re.search("(?i)power|pwr|watt", link)):
        sensor = service.get(link)
        in_watts = dig(sensor, "ReadingUnits") in ("W", "Watts", None)
        if dig(sensor, "ReadingType") == "Power" and in_watts:
            name, context = str(dig(sensor, "Id")), dig(sensor, "PhysicalContext")
            whole = context == "Chassis" or bool(_TOTAL.fullmatch(name) and not _is_part(sensor))
            if plausible(_watts(sensor, ("Reading",))):
                yield Reading(f"{chassis['Id']}/{name}", link, ("Reading",), whole, _period(sensor))


def _is_part(resource: Any) -> bool:
    return bool(_PART.match(str(dig(resource, "PhysicalContext"))))


def _period(sensor: Any) -> float:
    """AveragingInterval and IntervalInMin describe other properties than those read here."""
    pattern = r"P(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?"
    found = re.fullmatch(pattern, str(dig(sensor, "SensingInterval")))
    parts = zip(found.groups("0"), (86_400, 3600, 60, 1), strict=True) if found else ()
    return sum(float(count) * seconds for count, seconds in parts)


def _watts(resource: Any, place: tuple[str | int, ...]) -> float | None:
    """A sensor that is switched off may go on showing its last value."""
    value, state = dig(resource, *place), dig(resource, *place[:-1], "Status", "State")
    working = state not in ("Disabled", "Absent", "UnavailableOffline")
    return float(value) if type(value) in (int, float) and working else None
