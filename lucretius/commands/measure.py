"""`lucretius measure`: like `time`, for energy."""

import math
from dataclasses import asdict

import psutil

from lucretius.api import load
from lucretius.collection.sampling import Sampler
from lucretius.commands.figures import figure, span
from lucretius.commands.metered import metered
from lucretius.commands.settings.estimating import MeasureSettings
from lucretius.commands.terminal import note
from lucretius.errors import require
from lucretius.files import write_text
from lucretius.serving.checks import PlatformCheck
from lucretius.serving.estimates import Energy, Estimator
from lucretius.serving.measuring import CannotRun, Window, run_command
from lucretius.serving.plain import as_json
from lucretius.serving.sensing import sensors_of
from lucretius.traces.provenance import SIMULATED, Provenance
from lucretius.traces.writing import write_recording


def main(settings: MeasureSettings) -> int:
    require(settings.command, "There is nothing to measure. Add the command: -- java -jar app.jar")
    model = load(settings.model)
    estimator = Estimator(model, settings.level)
    environment = psutil.Process().environ()  # as given: libraries add to os.environ
    with metered(settings) as (meter, here), sensors_of(model, settings.backend) as sensors:
        window = Window(estimator, Sampler(sensors, meter, settings.interval), here)
        try:
            status = run_command(window, settings.command, environment)
        except CannotRun as failure:
            note(f"error: {failure}")
            return failure.status
    energy = window.energy(PlatformCheck(settings.model, model.provenance))
    try:
        if settings.record:
            write_recording(window.trace(), settings.record)
        if settings.out:
            source = here.power_source if meter else None
            extra = {"meter_power_source": source, "model": settings.model, "status": status}
            write_text(settings.out, as_json(asdict(energy) | extra))
            return status
    except OSError as error:  # the command cannot be run again for free
        note(f"error: Cannot write the result: {error.strerror}. Check the disk and the folder.")
        status = status or 1
    note("\n".join(_lines(energy, model.provenance, here)))
    return status


def _lines(energy: Energy, trained: Provenance, here: Provenance) -> list[str]:
    of_all = f"of {figure(energy.seconds)} s"
    if energy.unknown_seconds:
        joules = f"unknown: features were missing for {figure(energy.unknown_seconds)} {of_all}"
    else:
        joules = f"{figure(energy.joules)} J"
    if not math.isnan(energy.joules_low):
        interval = span(energy.joules_low, energy.joules_high)
        joules += f" ({100 * energy.level:g}% interval: {interval} J)"
    if not math.isnan(energy.dynamic_joules):
        joules += f", of which {figure(energy.dynamic_joules)} J above idle"
    lines = {"energy": joules}
    if not math.isnan(energy.mean_watts):
        lines["power"] = f"{figure(energy.mean_watts)} W mean, {figure(energy.peak_watts)} W peak"
    lines["time"] = f"{figure(energy.seconds)} s"
    if not math.isnan(energy.meter_joules):
        label = "SIMULATED" if here.power_source == SIMULATED else f"by {here.meter}"
        error = figure(energy.energy_error, percent=True)
        lines["meter"] = f"{figure(energy.meter_joules)} J {label}; the estimate is {error} off"
    if energy.unfamiliar_seconds > 0:
        lines["doubt"] = f"{figure(energy.unfamiliar_seconds)} {of_all} were unlike its training"
    lines["model"] = str(trained)
    return [f"{name:<8}{text}" for name, text in lines.items()]
