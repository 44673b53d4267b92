"""The sensors of training, opened for a model, and their rows as a trace has them."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from lucretius.collection.sampling import Sampler
from lucretius.collection.sensors import Row, Sensors, open_sensors, sensors_for
from lucretius.collection.sensors.jvm import Jvm
from lucretius.collection.sensors.names import OS
from lucretius.models.power_model import PowerModel
from lucretius.traces.events import EVENT_COLUMNS
from lucretius.traces.provenance import UNKNOWN, Provenance


def sensors_of(model: PowerModel, backend: str = "auto") -> Sensors:
    """Those of the model's features, and the OS counters, by which power is shared out."""
    kinds, events = sensors_for(model.features)
    return open_sensors([*dict.fromkeys([*kinds, "os"])], events, backend)


def sees_only_jvms(model: PowerModel) -> bool:
    return not {*OS} & {*model.features}


def rows_for(model: PowerModel, sampler: Sampler, until: Callable[[float], bool]) -> Iterator[Row]:
    """A JVM that is hidden from us leaves no mark on JVM features, which are then unknown."""
    unknown = dict.fromkeys(model.features if sees_only_jvms(model) else (), math.nan)
    for row in sampler.rows(until):
        named = {EVENT_COLUMNS.get(name, name): value for name, value in row.items()}
        yield named | unknown if sampler.sensors.hidden else named


def columns_of(sampler: Sampler) -> list[str]:
    features = [EVENT_COLUMNS.get(name, name) for name in sampler.sensors.features]
    return ["timestamp", "duration", *features, *(["power"] if sampler.meter else [])]


def platform_of(jvm: Jvm, here: Provenance) -> Provenance:
    return replace(here, gc=jvm.gc or UNKNOWN, jdk=jvm.jdk or UNKNOWN)


def joined(platforms: Collection[Provenance], here: Provenance) -> Provenance:
    """One label for several JVMs, such as `g1+zgc`."""
    seen = {part: {getattr(p, part) for p in platforms} - {UNKNOWN} for part in ("gc", "jdk")}
    return replace(here, **{part: "+".join(sorted(seen[part])) or UNKNOWN for part in seen})
