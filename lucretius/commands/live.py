"""From settings to a live source: the meter, the sensors, the JDK and the workloads."""

import hashlib
import socket
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from lucretius.collection.journal import open_journal
from lucretius.collection.live import Instruments, LiveSource
from lucretius.collection.meters import Meter, open_meter, simulated
from lucretius.collection.sensors import open_sensors, sensors_for
from lucretius.collection.workloads.jdk import Jdk, find_jdk
from lucretius.collection.workloads.reaper import Reaper
from lucretius.collection.workloads.recipes import Java, Recipe, command
from lucretius.commands.settings.collection import Collection
from lucretius.commands.settings.metering import Metering
from lucretius.commands.settings.platform import Machine
from lucretius.commands.terminal import note
from lucretius.errors import require
from lucretius.traces.provenance import UNKNOWN, Provenance

JOURNALS = Path("mlruns", "collecting")
# Just under four, so that an iteration ends inside its last row.
INTERVALS_PER_ITERATION = 3.7


@contextmanager
def live_source(
    settings: Collection, features: Sequence[str] | None = None
) -> Iterator[LiveSource]:
    """Save the trace inside the block: leaving it without an error discards the stored iterations.

    `features` are a teacher's, which then decide the sensors.
    """
    jdk = find_jdk(settings.jdk.version, settings.jdk.home)
    with open_instruments(settings, jdk, features) as instruments:
        recipes = _recipes(settings, jdk)
        source = LiveSource(instruments, recipes, settings.warmup, settings.workloads.timeout)
        with closing(source):
            yield source


@contextmanager
def open_instruments(
    settings: Collection,
    jdk: Jdk | None,
    features: Sequence[str] | None = None,
    argv: Sequence[str] = (),
) -> Iterator[Instruments]:
    """Its journal is shared by all runs in this folder that would collect the same kind of rows."""
    chosen = settings.features
    kinds, events = (chosen.kinds, chosen.events) if features is None else sensors_for(features)
    if set(kinds) != set(chosen.kinds):
        note(f"The teacher decides the features: {', '.join(kinds)}")
    sensors = partial(open_sensors, kinds, events, chosen.backend)
    sensors().close()  # a lack of privilege is told before anything starts
    metering = settings.meter
    if metering.kind == "simulated":
        metering = replace(metering, options={"busy": simulated.children_cpu_seconds})
    with chosen_meter(metering, settings.machine, settings.seed, settings.interval) as meter:
        platform = Provenance(
            machine=machine_name(settings.machine),
            gc=settings.gc.name if settings.gc.flags else UNKNOWN,
            jdk=str(jdk.version) if jdk else UNKNOWN,
        )
        if meter:
            watts = {"power_source": meter.power_source, "meter": meter.name, "scope": meter.scope}
            platform = replace(platform, **watts)
        work = asdict(settings.workloads) | {"timeout": None}
        what = [platform, jdk, kinds, events, argv, work, settings.meter, settings.machine.profile]
        how = [settings.gc.flags, settings.interval, settings.warmup, settings.seed]
        folder = JOURNALS / hashlib.sha256(repr((what, how)).encode()).hexdigest()[:16]
        with open_journal(folder) as journal, Reaper() as reaper:
            if stored := len({(r.get("workload"), r["iteration"]) for r in journal.records}):
                note(f"Resuming with {stored} stored iterations. To drop them, delete {folder}")
            try:
                yield Instruments(sensors, meter, settings.interval, platform, journal, reaper)
            except BaseException:
                if journal.records:
                    note("What was collected is stored. Run the same command again to resume.")
                raise


@contextmanager
def chosen_meter(
    metering: Metering, machine: Machine | None = None, seed: int = 0, interval: float = 1
) -> Iterator[Meter | None]:
    """None for meter=none. Only meter=simulated uses the machine and the seed."""
    arguments = metering.arguments()
    if metering.kind == "simulated":
        arguments |= {"profile": machine and machine.profile, "seed": seed}
    meter = open_meter(metering.kind, interval, **arguments)
    try:
        yield meter
    finally:
        if meter:
            meter.close()


def machine_name(machine: Machine) -> str:
    return socket.gethostname() if machine.name in ("", "local") else machine.name


def _recipes(settings: Collection, jdk: Jdk) -> dict[str, Recipe]:
    work = settings.workloads
    java = Java(jdk, [*settings.gc.flags, *work.flags])
    seconds = work.seconds or INTERVALS_PER_ITERATION * settings.interval
    recipes = {name: java.bundled(name, seconds, settings.seed) for name in work.bundled}
    recipes |= {name: java.dacapo(name, work.dacapo_jar) for name in work.dacapo}
    recipes |= {name: java.renaissance(name, work.renaissance_jar) for name in work.renaissance}
    for name, own in work.custom.items():
        flags = [*java.flags, *own.flags]
        if own.main:
            recipes[name] = Java(jdk, flags).main_class(own.main, own.classpath, own.args)
        else:
            recipes[name] = command(own.command, jdk, flags)
    require(recipes, "The list of workloads is empty. Use workloads=bundled, or name some.")
    return recipes
