"""Asking one Redfish service, and no other host, for its resources."""

import hashlib
import os
import re
import ssl
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter

from lucretius.errors import LucretiusError, require

_TIMEOUT, _MOST_REDIRECTS, _MOST_PAGES = 12, 3, 100


class RedfishService:
    def __init__(self, url: str, verify: str | bool, fingerprint: str | None) -> None:
        self.address = urlsplit(url if "://" in url else f"https://{url}")
        self.session = requests.Session()
        self.session.trust_env = False  # a BMC is not behind the proxy
        self.session.verify = verify
        self._pinned = bool(fingerprint)
        if fingerprint:
            require(self.address.scheme == "https", "meter.fingerprint needs an https meter.url.")
            self.session.verify = False  # the fingerprint is checked in place of name and issuer
            self.session.mount("https://", _Pinned(fingerprint))
        if user := os.environ.get("REDFISH_USERNAME"):
            self.session.auth = (user.encode(), os.environ.get("REDFISH_PASSWORD", "").encode())  # type: ignore[assignment]

    def get(self, link: str | None, redirects: int = _MOST_REDIRECTS) -> Any:
        """The resource, or None. A link's host is ignored, so the login stays with ours."""
        if not link:
            return None
        host, parts = self.address.netloc, urlsplit(str(link))
        url = self.address._replace(path=parts.path, query=parts.query, fragment="").geturl()
        try:
            reply = self.session.get(url, timeout=_TIMEOUT, allow_redirects=False)
            require(
                reply.status_code not in (401, 403),
                f"{host} refused the login. Set REDFISH_USERNAME and REDFISH_PASSWORD.",
            )
            if reply.is_redirect:
                require(redirects, f"{host} redirects elsewhere. Give that address as meter.url.")
                return self.get(reply.headers["Location"], redirects - 1)
            return reply.json() if reply.ok else None
        except requests.exceptions.SSLError:
            raise LucretiusError(self._distrust()) from None
        except requests.RequestException as error:
            cause = type(error).__name__
            raise LucretiusError(f"No Redfish at {host} ({cause}). Check meter.url.") from None

    def members(self, link: str | None) -> Iterator[str]:
        """The links in a collection, page after page."""
        seen: set[str] = set()
        while link and link not in seen and len(seen) < _MOST_PAGES:
            seen.add(link)
            page = self.get(link)
            yield from filter(None, (dig(each, "@odata.id") for each in dig(page, "Members") or []))
            link = dig(page, "Members@odata.nextLink")

    def _distrust(self) -> str:
        fault = "does not match meter.fingerprint" if self._pinned else "is not trusted"
        remedy = "Give its issuer as meter.certificate=FILE."
        with suppress(OSError):
            where = (str(self.address.hostname), self.address.port or 443)
            shown = ssl.PEM_cert_to_DER_cert(ssl.get_server_certificate(where, timeout=_TIMEOUT))
            remedy = (
                "If the BMC's own console shows the same SHA-256, add "
                f"meter.fingerprint={hashlib.sha256(shown).hexdigest()}"
            )
        return f"The certificate of {self.address.netloc} {fault}. {remedy}"


class _Pinned(HTTPAdapter):
    def __init__(self, fingerprint: str) -> None:
        """As a browser or `openssl x509 -fingerprint -sha256` shows it."""
        self._digits = re.sub(r"(?i)^(.*=|sha-?256:)|[:\s]", "", fingerprint)
        require(
            re.fullmatch(r"[0-9a-fA-F]{64}", self._digits),
            "meter.fingerprint is no SHA-256. Give its 64 hexadecimal digits.",
        )
        super().__init__()

    def init_poolmanager(self, *arguments: Any, **keywords: Any) -> None:
        super().init_poolmanager(*arguments, **keywords, assert_fingerprint=self._digits)


def dig(value: Any, *keys: str | int) -> Any:
    """Any property may be absent or null."""
    try:
        for key in keys:
            value = value[key]
    except (LookupError, TypeError):
        return None
    return value
