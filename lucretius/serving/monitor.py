"""The running machine's power: one `Snapshot` per row of its sensors."""

import logging
import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from lucretius.collection.sampling import Sampler
from lucretius.collection.sensors import Row
from lucretius.collection.sensors.jvm import Jvm
from lucretius.serving.checks import Drift, PlatformCheck, port_command
from lucretius.serving.estimates import Estimator
from lucretius.serving.recorder import Recorder
from lucretius.serving.sensing import joined, platform_of, rows_for
from lucretius.serving.shares import share_out
from lucretius.traces.provenance import Provenance

GRACE = 3  # seconds that a row may be late, as it is while a JVM starts
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class JvmShare:
    pid: int
    name: str
    watts: float
    joules: float  # since it was found


@dataclass(frozen=True)
class Snapshot:
    """Over one interval. What is unknown is NaN or None."""

    timestamp: float = math.nan  # of its end
    duration: float = math.nan
    watts: float = math.nan
    watts_low: float = math.nan
    watts_high: float = math.nan
    joules: float = math.nan  # since the start
    idle_watts: float = math.nan
    dynamic_watts: float = math.nan
    remainder_watts: float = math.nan
    jvms: list[JvmShare] = field(default_factory=list)
    hidden_jvms: int | None = None
    unfamiliar: bool | None = None
    differs: list[str] | None = None  # the parts of the platform that are not the model's
    meter_watts: float = math.nan
    error: float = math.nan
    drift: bool | None = None


class Monitor:
    """One thread adds rows, and any other asks for `current`."""

    def __init__(
        self,
        estimator: Estimator,
        platform_check: PlatformCheck,
        here: Provenance,
        drift: Drift | None = None,
        interval: float = 1,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.estimator, self.platform_check, self.here, self._drift = (
            estimator,
            platform_check,
            here,
            drift,
        )
        self.known_seconds = self.unknown_seconds = self._joules = 0.0
        self._jvm_joules: dict[Jvm, float] = {}
        self._recent: deque[list[float]] = deque(maxlen=estimator.model.history + 1)
        names = ["timestamp", "duration", *estimator.model.features]
        self._columns = pd.Index(names, dtype=object)  # quicker to select from than Arrow text
        self._clock, self._lifetime = clock, interval + GRACE
        self._latest = (clock(), Snapshot())
        self._told: set[str] = set()

    def current(self) -> Snapshot:
        made, reading = self._latest
        return reading if self._clock() - made <= self._lifetime else Snapshot()

    def run(
        self, sampler: Sampler, until: Callable[[float], bool], recorder: Recorder | None = None
    ) -> None:
        """Add the sampler's rows until the work ends. Sensors that fail are tried again."""
        sensors = sampler.sensors
        while True:
            try:
                sampler.start()
                for row in rows_for(self.estimator.model, sampler, until):
                    if recorder:
                        platforms = [platform_of(jvm, self.here) for jvm in sensors.jvms]
                        recorder.add(row, joined(platforms, self.here))
                    self.add(row, sensors.jvms, len(sensors.hidden))
                return
            except OSError as error:
                self._latest = (self._clock(), Snapshot())
                self._tell(f"There are no estimates while the sensors fail: {error.strerror}.")
                if until(sampler.interval):
                    return
                self.unknown_seconds += sampler.interval

    def add(self, row: Row, jvms: Sequence[Jvm] = (), hidden: int = 0) -> None:
        seconds, metered = row["duration"], row.get("power", math.nan)
        platforms = {platform_of(jvm, self.here) for jvm in jvms} or {self.here}
        differs = sorted(
            {part for platform in platforms for part in self.platform_check.check(platform)}
        )
        if hidden:
            self._tell(
                "Some JVMs are another user's, so their features cannot be read. Run as that user, "
                "add CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH, or follow only some with pids=."
            )
        reading = replace(
            self._estimate(row, jvms),
            timestamp=row["timestamp"],
            duration=seconds,
            hidden_jvms=hidden,
            differs=differs,
            meter_watts=metered,
        )
        if self._drift:
            error, drift = self._drift.add(seconds, reading.watts, metered)
            reading = replace(reading, error=error, drift=drift)
            if drift:
                self._tell(
                    f"The model is more than {100 * self._drift.limit:g}% from the meter. To port "
                    f"it:\n  {port_command(self.platform_check.name, min(platforms, key=str))}"
                )
        self._latest = (self._clock(), reading)

    def _estimate(self, row: Row, jvms: Sequence[Jvm]) -> Snapshot:
        seconds, values = row["duration"], [row[name] for name in self._columns]
        self._jvm_joules = {jvm: self._jvm_joules.get(jvm, 0) for jvm in jvms}
        if not all(map(math.isfinite, values)):
            self.unknown_seconds += seconds
            return Snapshot(jvms=[JvmShare(j.pid, j.name, math.nan, math.nan) for j in jvms])
        self._recent.append(values)
        recent = pd.DataFrame(np.array(self._recent), columns=self._columns)
        last = {name: float(column[-1]) for name, column in self.estimator.rows(recent).items()}
        watts, cpu = last["watts"], [jvm.cpu_usage for jvm in jvms]
        shares = share_out(watts, self.estimator.idle_watts, row["cpu_usage"], cpu)
        self.known_seconds += seconds
        self._joules += watts * seconds
        each = []
        for jvm, share in zip(jvms, shares.jvms, strict=True):
            if not math.isnan(share):
                self._jvm_joules[jvm] += share * seconds
            joules = math.nan if math.isnan(share) else self._jvm_joules[jvm]
            each.append(JvmShare(jvm.pid, jvm.name, share, joules))
        return Snapshot(
            watts=watts,
            watts_low=last["watts_low"],
            watts_high=last["watts_high"],
            joules=self._joules,
            idle_watts=shares.idle,
            dynamic_watts=watts - shares.idle,
            remainder_watts=shares.remainder,
            jvms=each,
            unfamiliar=None if math.isnan(last["unfamiliar"]) else bool(last["unfamiliar"]),
        )

    def _tell(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            log.warning(message)
