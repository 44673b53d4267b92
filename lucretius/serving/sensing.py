"""The sensors of training, opened for a model, and their rows as a trace has them."""

from collections.abc import Collection
from dataclasses import replace

from lucretius.collection.sensors import Row, Sensors, open_sensors, sensors_for
from lucretius.collection.sensors.jvm import Jvm
from lucretius.models.power_model import PowerModel
from lucretius.traces.events import EVENT_COLUMNS
from lucretius.traces.provenance import UNKNOWN, Provenance


def sensors_of(model: PowerModel, backend: str = "auto") -> Sensors:
    """Those of the model's features, and the OS counters, by which power is shared out."""
    kinds, events = sensors_for(model.features)
    return open_sensors([*dict.fromkeys([*kinds, "os"])], events, backend)


def in_trace(row: Row) -> Row:
    return {EVENT_COLUMNS.get(name, name): value for name, value in row.items()}


def platform_of(jvm: Jvm, here: Provenance) -> Provenance:
    return replace(here, gc=jvm.gc or UNKNOWN, jdk=jvm.jdk or UNKNOWN)


def joined(platforms: Collection[Provenance], here: Provenance) -> Provenance:
    """One label for several JVMs, such as `g1+zgc`."""
    seen = {part: {getattr(p, part) for p in platforms} - {UNKNOWN} for part in ("gc", "jdk")}
    return replace(here, **{part: "+".join(sorted(seen[part])) or UNKNOWN for part in seen})
