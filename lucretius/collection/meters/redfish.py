"""A BMC's Redfish service."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests

from lucretius.collection.meters import Meter, plausible
from lucretius.collection.meters._sampled import Sampled
from lucretius.errors import LucretiusError, require

# The chassis' links that may lead to watts, best first, and where the watts stand in each.
_READINGS: dict[str, tuple[str | int, ...]] = {
    "EnvironmentMetrics": ("PowerWatts", "Reading"),
    "Power": ("PowerControl", 0, "PowerConsumedWatts"),
}


class Service:
    def __init__(self, url: str, verify: str | bool) -> None:
        self.address = urlsplit(url if "://" in url else f"https://{url}")
        self.session = requests.Session()
        self.session.trust_env = False  # a BMC is not behind the proxy
        self.session.verify = verify
        if user := os.environ.get("REDFISH_USERNAME"):
            self.session.auth = (user.encode(), os.environ.get("REDFISH_PASSWORD", "").encode())  # type: ignore[assignment]

    def get(self, link: str | None) -> Any:
        """The resource, or None. Only a link's path is used, so credentials stay with one host."""
        if not link:
            return None
        host = self.address.netloc
        try:
            url = self.address._replace(
                path=urlsplit(str(link)).path, query="", fragment=""
            ).geturl()
            reply = self.session.get(url, timeout=10)
            require(
                reply.status_code not in (401, 403),
                f"{host} refused the login. Set REDFISH_USERNAME and REDFISH_PASSWORD.",
            )
            return reply.json() if reply.ok else None
        except requests.exceptions.SSLError:
            remedy = "Give it as meter.certificate=FILE."
            raise LucretiusError(f"The certificate of {host} is not trusted. {remedy}") from None
        except requests.RequestException as error:
            cause = type(error).__name__
            raise LucretiusError(f"No Redfish at {host} ({cause}). Check meter.url.") from None

    def watts(self, link: str | None, place: tuple[str | int, ...]) -> float | None:
        value = _dig(self.get(link), *place)
        return float(value) if isinstance(value, int | float) else None


def open_meter(
    url: str,
    device: str | None = None,
    scope: str = "platform",
    certificate: Path | None = None,
    verify: bool = True,
    every: float = 1,
) -> Meter:
    service = Service(url, str(certificate) if certificate else verify)
    found = _metered_chassis(service)
    require(found, f"No chassis at {url} reports its power. Choose another meter.")
    choices = f"Choose meter.device={' or '.join(found)}"
    require(device or len(found) == 1, f"Several chassis report their power. {choices}")
    require(not device or device in found, f"Chassis {device} reports no power. {choices}")
    link, place = found[device or next(iter(found))]
    return Sampled("redfish", scope, lambda: [service.watts(link, place)], every)


def _metered_chassis(service: Service) -> dict[str, tuple[str, tuple[str | int, ...]]]:
    collection = service.get(_dig(service.get("/redfish/v1/"), "Chassis", "@odata.id"))
    found = {}
    for member in _dig(collection, "Members") or []:
        chassis = service.get(_dig(member, "@odata.id"))
        for resource, place in _READINGS.items():
            link = _dig(chassis, resource, "@odata.id")
            if plausible(service.watts(link, place)):
                found[str(chassis.get("Id", link))] = (link, place)
                break
    return found


def _dig(value: Any, *keys: str | int) -> Any:
    """Any property may be absent or null."""
    try:
        for key in keys:
            value = value[key]
    except (LookupError, TypeError):
        return None
    return value
