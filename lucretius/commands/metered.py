"""The meter that a live estimate is checked against, and the labels of this machine."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from lucretius.collection.meters import Meter
from lucretius.commands.live import chosen_meter, machine_name
from lucretius.commands.settings.estimating import Sensing
from lucretius.errors import LucretiusError
from lucretius.traces.provenance import Provenance


@contextmanager
def metered(settings: Sensing) -> Iterator[tuple[Meter | None, Provenance]]:
    """A model needs no meter, so meter=auto may find none."""
    machine = machine_name(settings.machine)
    with ExitStack() as stack:
        try:
            opened = chosen_meter(settings.meter, settings.machine, interval=settings.interval)
            meter = stack.enter_context(opened)
        except LucretiusError:
            if settings.meter.kind != "auto":
                raise
            meter = None
        if meter:
            yield meter, Provenance(meter.power_source, meter.name, meter.scope, machine)
        else:
            yield None, Provenance(machine=machine)
