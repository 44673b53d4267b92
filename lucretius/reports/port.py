"""The report of one run."""

from dataclasses import asdict

from lucretius.reports import port_figures as figures
from lucretius.reports.page import Report, Section, cell
from lucretius.training.evaluation import LEVEL, Port

_ERRORS = ["error", "loop_error", "spread", "target", "naive_error", "scaled_error"]
_ERRORS += ["interval_mape", "scratch_error", "same_band_error"]
_SHOWN = ["workload", "error", "loop_error", "target", "met", "iterations", "stopped_because"]


def port_report(title: str, port: Port, credit: str = "") -> Report:
    provenance = port.training.model.provenance
    label = str(provenance)
    sections = [
        Section.listing("summary", "Result", summary(port), " ".join(missed_targets(port))),
        Section(
            "workloads",
            "Error per workload",
            "The error is that of a workload's energy, on held-out iterations that neither "
            "training nor stopping saw. The loop error is what the loop saw when it stopped.",
            figures.errors(port, label),
            port.workloads.reset_index(),
            _ERRORS,
            _SHOWN,
        ),
        Section(
            "power",
            "Power over time",
            "The held-out iterations of each workload, end to end.",
            figures.power(port, label),
        ),
        Section(
            "iterations",
            "Iterations needed",
            "From scratch is the paper's Algorithm 4: XGBoost with no band. No teacher is this "
            "run's own student, targets and band, so it shows what the teacher alone saved.",
            figures.iterations(port, label),
        ),
        Section("convergence", "Convergence", figure=figures.convergence(port, label)),
        Section(
            "importances",
            "What drives the estimate",
            "Mean absolute SHAP values on the collected rows. The student is the model less its "
            "teacher, so its features are those that matter differently here.",
            figures.importances(port, label),
            port.importances.reset_index(),
            columns=[],
        ),
    ]
    if credit:
        sections.append(Section("credit", "Data", credit))
    return Report(title, label, sections, port.metrics | asdict(provenance))


def summary(port: Port) -> list[tuple[str, str]]:
    """The result in a few lines. One whose figures are all unknown is left out."""
    known = port.metrics

    def percent(name: str) -> str:
        return cell(known[name], percent=True)

    def times(name: str) -> str:
        return f"{cell(known[name])}×"

    lines = {
        "energy_error_median": (
            "Energy error, held out",
            f"{percent('energy_error_median')} median, {percent('energy_error_mean')} mean",
        ),
        "loop_energy_error_median": ("As the loop saw it", percent("loop_energy_error_median")),
        "naive_energy_error_median": (
            "The teacher alone",
            f"{percent('naive_energy_error_median')} as it is, "
            f"{percent('scaled_energy_error_median')} scaled",
        ),
        "speedup": (
            "Speed-up",
            f"{times('speedup')} over scratch with no band, "
            f"{times('speedup_same_band')} with the same band",
        ),
        "teacher_gain": (
            "The teacher's help",
            f"{percent('teacher_gain')} less error per row than without it, cross-validated",
        ),
        "interval_mape": (
            "Error per row, held out",
            f"{percent('interval_mape')}, {cell(known['mae_watts'])} W",
        ),
        "interval_coverage": (
            f"{LEVEL:.0%} intervals",
            f"cover {percent('interval_coverage')} of held-out rows, "
            f"and are {percent('interval_width')} wide",
        ),
        "workloads": (
            "Targets met",
            f"{cell(known['workloads_met'])} of {cell(known['workloads'])} in the loop, "
            f"{cell(known['workloads_met_held_out'])} of those held out too",
        ),
        "iterations": (
            "Cost",
            f"{cell(known['iterations'])} iterations, {cell(known['collection_seconds'])} s of "
            f"collection, {cell(known['fit_seconds'])} s of fitting",
        ),
    }
    shown = [line for metric, line in lines.items() if known[metric] is not None]
    unjudged = [("Energy error, held out", "unknown: no workload has an iteration to spare")]
    return unjudged * (known["energy_error_median"] is None) + shown


def missed_targets(port: Port) -> list[str]:
    """Workloads that missed their target, by the reason why they stopped."""
    missed = port.workloads[~port.workloads["met"]]
    return [
        f"Missed the target: {', '.join(workloads.index)} ({str(why).rstrip('.')})."
        for why, workloads in missed.groupby("stopped_because")
    ]
