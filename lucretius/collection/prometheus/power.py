"""Watts for a node's rows: from node_exporter's RAPL or hwmon series, or from any query."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lucretius.collection.meters import plausible
from lucretius.collection.prometheus.server import Series, Server, Span, by_label, selector

Array = NDArray[np.float64]
_ZONE = re.compile(r"(package|dram|psys)(?:[-_](\d+))?([-_]die[-_]\d+)?")
_SMALLEST_RANGE = 65_532  # joules, of AMD's packages. node_exporter does not export a zone's range
_MOST_WATTS = {"package": 600, "dram": 200, "psys": 2000}
_LEAST_COVER = 0.5  # of a row's time, for its watts to be known
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Power:
    watts: Array  # for each row
    meter: str
    scope: str


def from_rapl(server: Server, node: Mapping[str, str], rows: pd.DataFrame) -> Power | None:
    """Each package and its DRAM once, or else psys, as the live meter takes them."""
    names = "node_rapl_((package|dram|psys).*_)?joules_total"
    zones = _zones(server.samples(selector(names, node), _span_of(rows)))
    kinds = [kind for kind in ("package", "dram") if zones[kind]] if zones["package"] else ["psys"]
    parts = [_counted(joules, kind, rows) for kind in kinds for joules in zones[kind]]
    if not parts:
        return None
    return Power(np.sum(parts, axis=0), "rapl", "+".join(kinds).replace("psys", "platform"))


def from_hwmon(server: Server, node: Mapping[str, str], rows: pd.DataFrame) -> Power | None:
    """The ACPI power meter, whose device is ACPI000D. Other chips, such as GPUs, are parts."""
    query = selector("node_hwmon_power_average_watt", node, "chip=~`.*(acpi000d|power_meter).*`")
    meters = by_label(server.samples(query, _span_of(rows)), "chip", "sensor")
    if len(meters.columns) > 1:
        log.warning(
            "%s has %d ACPI power meters, and what each covers is not exported. Choose among them "
            "with a query, as in power='node_hwmon_power_average_watt{chip=\"%s\"}'.",
            list(node.values())[-1],
            len(meters.columns),
            meters.columns[0].split()[0],
        )
    if len(meters.columns) != 1:
        return None
    return Power(mean_by_row(meters.iloc[:, 0], rows), "hwmon", "platform")


def mean_by_row(watts: "pd.Series[float]", rows: pd.DataFrame) -> Array:
    """Of the possible readings after each row's start, up to its end."""
    watts = watts[watts.map(plausible).astype(bool)]
    first, last = (np.searchsorted(watts.index, edge + 0.002) for edge in _edges(rows))
    total = np.r_[0, np.cumsum(watts.to_numpy())]
    return np.asarray((total[last] - total[first]) / np.where(last > first, last - first, np.nan))


def _zones(series: list[Series]) -> "dict[str, list[pd.Series[float]]]":
    """The counters of each kind, less those that repeat another."""
    direct = [each for each in series if "mmio" not in each.labels.get("path", "")]
    counters = by_label(direct or series, "__name__", "rapl_zone", "index")
    zones: dict[str, list[pd.Series[float]]] = {kind: [] for kind in _MOST_WATTS}
    for name in counters:
        joules = counters[name]
        if (zone := _ZONE.search(str(name))) and joules.count():
            # AMD's dies all show their socket's counter, read a moment apart.
            twins = ((joules - other).abs().median() < 5 for other in zones[zone[1]])
            if not (zone[3] and any(twins)):
                zones[zone[1]].append(joules)
    return zones


def _counted(joules: "pd.Series[float]", kind: str, rows: pd.DataFrame) -> Array:
    """Each row's mean watts over those times between scrapes in which the counter is trusted.

    It is not where it falls, at a wrap or a reset; where it stands still; or where the time is
    long enough to hide a whole wrap. PromQL would take a wrap for a reset to 0, and lose energy.
    """
    times = joules.dropna().index.to_numpy(float)
    seconds, rise, most = np.diff(times), np.diff(joules.dropna()), _MOST_WATTS[kind]
    trusted = (rise >= 0 if kind == "dram" else rise > 0) & (rise <= 4 * most * seconds)
    trusted &= seconds * most < max(joules.max(), _SMALLEST_RANGE)
    start, end = _edges(rows)

    def within_rows(amounts: Array) -> Array:
        total = np.r_[0, np.cumsum(amounts * trusted)]
        return np.asarray(np.interp(end, times, total) - np.interp(start, times, total))

    covered = within_rows(seconds)
    known = covered > (_LEAST_COVER - 0.01) * (end - start)  # scrapes are not quite regular
    return within_rows(rise) / np.where(known, covered, np.nan)


def _edges(rows: pd.DataFrame) -> tuple[Array, Array]:
    end = rows["timestamp"].to_numpy(float)
    return end - rows["duration"].to_numpy(float), end


def _span_of(rows: pd.DataFrame) -> Span:
    start, end = _edges(rows)
    return Span(start[0], end[-1], 1)
