"""Prometheus' HTTP API: long ranges in pieces, and no reply taken on trust."""

import json
import logging
import math
import re
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import requests

from lucretius.errors import LucretiusError, require

_POINTS_PER_QUERY = 10_000  # Prometheus refuses more than 11,000
_RAW_SECONDS_PER_QUERY = 86_400
_TIMEOUT = (10, 150)  # Prometheus gives up on a query after two minutes
_PAUSES = (0.5, 2.0, 5.0)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Series:
    labels: Mapping[str, str]
    values: "pd.Series[float]"  # by time, in seconds


@dataclass(frozen=True)
class Span:
    start: float
    end: float
    step: int


class _TooLarge(LucretiusError):
    """The server may still answer for a shorter time."""


class _Passing(LucretiusError):
    """The server may answer if it is asked again."""


def selector(name: str, labels: Mapping[str, str], *more: str) -> str:
    """`name` is a regular expression and `more` are matchers, but labels' values stay text."""
    equal = [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in labels.items()]
    if name.isidentifier():
        return f"{name}{{{','.join([*equal, *more])}}}"
    return f"{{{','.join([f'__name__=~`{name}`', *equal, *more])}}}"


class Server:
    """With `partial`, a reply that the server calls incomplete is used, with a warning."""

    def __init__(
        self,
        url: str,
        token: str | None = None,
        partial: bool = False,
        pause: Callable[[float], None] = time.sleep,
    ) -> None:
        self.url = (url if "://" in url else f"http://{url}").rstrip("/")
        require(
            not re.search(r"[@?#]", url),
            "The address of Prometheus holds a login or a query. Give only the address, and a "
            "token in PROMETHEUS_TOKEN or a password in ~/.netrc.",
        )
        self._token, self._partial, self._pause = (token or "").strip(), partial, pause
        require(
            re.fullmatch(r"[!-~]*", self._token),
            "The token holds a space or an unusual character. Give it alone, without `Bearer`.",
        )
        self._warned: set[str] = set()
        self._session = requests.Session()
        if self._token:
            self._session.auth = self._with_token

    def labels(self, query: str, span: Span) -> list[dict[str, str]]:
        """Of each series that matches. Some may have no sample in the span."""
        return list(self._ask("series", {"match[]": query, "start": span.start, "end": span.end}))

    def points(self, query: str, span: Span) -> list[Series]:
        """The query's value at the span's end, and at each step before it."""
        times = np.arange(math.floor(span.end), span.start - 1e-9, -span.step)[::-1]

        def ask(first: int, last: int) -> Any:
            piece = {"start": int(times[first]), "end": int(times[last - 1]), "step": span.step}
            return self._ask("query_range", {"query": query, **piece})

        return _joined(_in_pieces(ask, 0, len(times), _POINTS_PER_QUERY))

    def samples(self, query: str, span: Span) -> list[Series]:
        """A selector's samples as they were scraped."""

        def ask(first: int, last: int) -> Any:
            return self._ask("query", {"query": f"{query}[{last - first}s]", "time": last})

        first, last = math.floor(span.start) - 1, math.ceil(span.end)
        return _joined(_in_pieces(ask, first, last, _RAW_SECONDS_PER_QUERY))

    def close(self) -> None:
        self._session.close()

    def _ask(self, route: str, parameters: dict[str, Any]) -> Any:
        for seconds in _PAUSES:
            try:
                return self._ask_once(route, parameters)
            except _Passing:
                self._pause(seconds)
        return self._ask_once(route, parameters)

    def _ask_once(self, route: str, parameters: dict[str, Any]) -> Any:
        reply = self._get(f"{self.url}/api/v1/{route}", parameters)
        status = reply.status_code
        require(
            status not in (401, 403),
            f"{self.url} refused the login. Set PROMETHEUS_TOKEN or token_file= to a valid token.",
        )
        elsewhere = urlsplit(reply.headers.get("Location", ""))
        require(
            not reply.is_redirect,
            f"{self.url} redirects to {elsewhere.hostname or ''}{elsewhere.path}. Give the API's "
            "own address as prometheus=, and a token if it asks for a login.",
        )
        try:
            body = dict(reply.json())
        except (ValueError, TypeError):
            body = {}
        cause = self._shown(body.get("error", f"status {status}"))
        if re.search(r"too many samples|timed out|exceeded (the )?max", cause):
            raise _TooLarge(f"{self.url} finds the query too large: {cause}. Narrow it.")
        if status == 429 or status >= 500 or (not body and reply.content.startswith(b"{")):
            raise _Passing(f"{self.url} gave no whole reply ({cause}). Try again later.")
        require("error" not in body, f"{self.url} refused a query: {cause}. Check what you gave.")
        require(
            body.get("status") == "success" and "data" in body,
            f"There is no Prometheus API at {self.url} ({cause}). Check prometheus=.",
        )
        self._check_whole(body)
        return body["data"]

    def _get(self, url: str, parameters: dict[str, Any]) -> requests.Response:
        try:
            return self._session.get(
                url, params=parameters, timeout=_TIMEOUT, allow_redirects=False
            )
        except requests.exceptions.SSLError:
            remedy = "Name its issuer's PEM file in REQUESTS_CA_BUNDLE."
            raise LucretiusError(
                f"The certificate of {self.url} is not trusted. {remedy}"
            ) from None
        except requests.RequestException as error:
            cause = type(error).__name__
            if cause == "ChunkedEncodingError" or "Connection aborted" in str(error):
                raise _Passing(f"{self.url} broke off its reply. Try again later.") from None
            remedy = "Check prometheus=, and that the server is up."
            raise LucretiusError(f"Cannot reach {self.url} ({cause}). {remedy}") from None

    def _check_whole(self, body: dict[str, Any]) -> None:
        """Thanos and remote reads say in `warnings` that a store is missing, and VictoriaMetrics
        in `isPartial`. Prometheus also puts remarks on a query's style there.
        """
        gaps = [text for text in body.get("warnings") or [] if not str(text).startswith("PromQL ")]
        if gaps or body.get("isPartial"):
            cause = f"{self.url} gave a partial reply ({self._shown(*gaps or ['isPartial'])})."
            if not self._partial:
                raise _Passing(f"{cause} Try again later, or add partial=true to use it.")
            if cause not in self._warned:
                self._warned.add(cause)
                log.warning("%s Rows may be missing, and sums too low.", cause)

    def _shown(self, *texts: object) -> str:
        """A proxy may repeat the request's headers in its error."""
        text = " ".join("; ".join(map(str, texts)).split())
        return (text.replace(self._token, "TOKEN") if self._token else text)[:300]

    def _with_token(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request


def _in_pieces(ask: Callable[[int, int], Any], first: int, end: int, size: int) -> Iterator[Any]:
    """The results from `first` up to `end`, in pieces that shrink until the server takes them."""
    while first < end:
        last = min(first + size, end)
        try:
            yield from ask(first, last)["result"]
            first = last
        except _TooLarge:
            if (size := (last - first) // 4) < 2:
                raise


def _joined(results: Iterator[Any]) -> list[Series]:
    pieces: dict[frozenset[tuple[str, str]], list[Any]] = {}
    for result in results:
        pairs = np.array(result.get("values", []), float).reshape(-1, 2)
        pieces.setdefault(frozenset(result["metric"].items()), []).append(pairs)
    found = []
    for labels, parts in pieces.items():
        pairs = np.concatenate(parts)
        times, at = np.unique(pairs[:, 0], return_index=True)  # raw pieces share their ends
        found.append(Series(dict(labels), pd.Series(pairs[at, 1], times)))
    return found


def by_label(series: list[Series], *names: str) -> pd.DataFrame:
    """A column for each value of these labels. Others may change with time, as a pod's name does.

    Where two series claim one column at the same time, neither is believed.
    """
    claims: dict[str, list[pd.Series[float]]] = {}
    for each in series:
        name = " ".join(each.labels.get(name, "") for name in names)
        claims.setdefault(name, []).append(each.values)
    joined = {name: pd.concat(parts) for name, parts in claims.items()}
    alone = {name: values[~values.index.duplicated(False)] for name, values in joined.items()}
    return pd.DataFrame(alone, dtype=float).sort_index()


def rival_labels(series: list[Series]) -> list[str]:
    """The labels that tell these series apart, if they mostly run at the same time."""
    if len(series) < 2:
        return []
    if pd.concat([each.values for each in series]).index.duplicated(False).mean() < 0.5:
        return []
    names = sorted({name for each in series for name in each.labels})
    return [name for name in names if len({each.labels.get(name) for each in series}) > 1]
