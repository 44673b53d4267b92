"""`lucretius run`: port a teacher to a machine, or train a first model there."""

from dataclasses import replace
from pathlib import Path

from lucretius.api import load
from lucretius.commands import references
from lucretius.commands.live import machine_name
from lucretius.commands.porting import Porting
from lucretius.commands.recordings import CREDITS, from_file, recording, with_features
from lucretius.commands.settings.base import as_plain, out_folder
from lucretius.commands.settings.training import RunSettings
from lucretius.commands.terminal import note, say, show_table
from lucretius.errors import require
from lucretius.models.power_model import PowerModel
from lucretius.models.storage import require_replaceable
from lucretius.reports.page import Report
from lucretius.reports.port import missed_targets, port_report, summary
from lucretius.traces.provenance import UNKNOWN, Provenance
from lucretius.traces.replay import Recording, kept_apart
from lucretius.traces.table import feature_names
from lucretius.tracking.models import log_model
from lucretius.tracking.runs import Run, tracked
from lucretius.tracking.store import open_store
from lucretius.training.evaluation import Port

SIMULATED = (
    "These watts are SIMULATED. For measured ones use data=cloudsuite, your own trace=, "
    "or machine=local with a meter."
)


def main(settings: RunSettings, sweep: str | None = None, job: str = "") -> None:
    """In a sweep, `sweep` is the parent run's id and `job` gives the settings that vary."""
    method = references.student_method(settings)
    references.teacher_method(settings)  # refused now, if at all
    teacher = load(settings.teacher) if settings.teacher else None
    source, destination = _recordings(settings, teacher)
    title = _title(settings, teacher, source, destination)
    out = out_folder(settings.out, "run")
    require_replaceable(out / "model")

    with tracked(open_store(), job or title, "run", sweep) as run:
        run.log_settings(as_plain(settings))
        for role, known in {"source": source, "destination": destination}.items():
            if known:
                run.log_trace(known.rows, Provenance.of(known.rows).platform, role)
        porting = Porting(settings, method, run, out, source, teacher, verbose=not sweep)
        port = porting.replayed(destination) if destination else porting.live()
        own_files = settings.trace and (settings.source_trace or not source)
        credit = "" if own_files else CREDITS.get(settings.data.name, "")
        report = port_report(title, port, credit)
        run.publish(report, out)
        _track(run, port, report, porting.seconds)
        registered = log_model(run, port.training.model, settings.register)
        if not sweep:
            _show(port, report, credit, out, registered or f"runs:/{run.id}/model", run)


def _recordings(
    settings: RunSettings, teacher: PowerModel | None
) -> tuple[Recording | None, Recording | None]:
    """The source's and the destination's, with the features that the teacher has or will have."""
    source = destination = None
    source_reading = replace(settings.read, meter_log=None)
    if settings.source_trace:
        source = Recording.of(from_file(settings.source_trace, source_reading), settings.warmup)
    elif not teacher and settings.source.name != "none":
        platform = (settings.source, settings.source_gc, settings.source_jdk)
        source = Recording.of(recording(settings.data, *platform, source_reading), settings.warmup)
    if settings.live:
        return source, None
    if settings.trace:
        trace = from_file(settings.trace, settings.read)
    else:
        trace = recording(settings.data, settings.machine, settings.gc, settings.jdk, settings.read)
    features = teacher.features if teacher else feature_names(source.rows) if source else None
    if features:
        require(
            teacher or settings.source_trace or {*features} & {*trace},
            f"The trace shares no feature with source={settings.source.name}. "
            "Give source_trace= or teacher=, or source=none to train a first model.",
        )
        trace = with_features(trace, features)
    destination = Recording.of(trace, settings.warmup)
    return kept_apart(source, destination) if source else (None, destination)


def _title(
    settings: RunSettings,
    teacher: PowerModel | None,
    source: Recording | None,
    destination: Recording | None,
) -> str:
    """Such as `muA → muB · xgb · band 2%`. The GC and JDK are named where they change."""
    here = Provenance(machine=machine_name(settings.machine), gc=settings.gc.name)
    new = Provenance.of(destination.rows) if destination else here
    old = Provenance.of(source.rows) if source else teacher.provenance if teacher else None
    route = new.platform
    if old:
        same = {
            part: UNKNOWN
            for part in ("gc", "jdk")
            if getattr(old, part) == getattr(new, part) or getattr(new, part) == UNKNOWN
        }
        route = " → ".join(replace(side, **same).platform for side in (old, new))
    goal = f"{settings.budget:g} s" if settings.budget else f"band {100 * settings.band:g}%"
    return f"{route} · {settings.student['name']} · {goal}"


def _track(run: Run, port: Port, report: Report, stages: dict[str, float]) -> None:
    run.log_curves(
        {
            "round/energy_error_median": step.errors.median(),
            "round/energy_error_max": step.errors.max(),
            "round/workloads_met": step.met,
            "round/iterations": step.iterations,
            "round/collection_seconds": step.collection_seconds,
            "round/fit_seconds": step.fit_seconds,
        }
        for step in port.training.rounds
    )
    run.log_values({f"stage/{name}_seconds": seconds for name, seconds in stages.items()})
    run.call("log_table", port.workloads.reset_index(), "tables/workloads.json")
    results = [f"{name}: {value}" for name, value in summary(port)[:4]]
    run.describe(f"{report.title}. {report.label}.", " · ".join(results), *missed_targets(port))


def _show(port: Port, report: Report, credit: str, out: Path, uri: str, run: Run) -> None:
    note("")
    places = [["Model", str(out / "model")], ["Report", str(out / "report.html")]]
    tracking = [] if run.failure else [["MLflow", f"{uri}  (browse with `lucretius ui`)"]]
    say(f"{report.title}: {report.label}")
    show_table([], [*map(list, summary(port)), *places, *tracking])
    for line in missed_targets(port):
        say(line)
    if credit:
        say(f"Data: {credit}")
    if Provenance.of(port.training.rows).simulated:
        say(SIMULATED)
    elif port.training.model.provenance.simulated:
        say("The teacher's watts were SIMULATED, so this model is labelled so. Try source=none.")
