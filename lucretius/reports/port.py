"""The report of one run."""

from dataclasses import asdict

from lucretius.reports import port_figures as figures
from lucretius.reports.page import Report, Section, cell
from lucretius.reports.verdict import next_command, verdict
from lucretius.training.evaluation import LEVEL, Port

_OF_THE_MODEL = {
    "delivered_error": "error_held_out",
    "unseen_error": "error_if_unseen",
    "delivered_interval_mape": "error_per_row",
    "delivered_iterations": "iterations_learned",
}
_OF_THE_LOOP = {
    "target": "target",
    "loop_error": "error_in_the_loop",
    "met": "met_in_the_loop",
    "error": "error_held_out",
    "met_held_out": "met_held_out",
    "iterations": "iterations",
    "stopped_because": "the_loop_stopped_because",
}


def port_report(
    title: str, port: Port, credit: str = "", model: str = "MODEL", live: bool = False
) -> Report:
    """`model` is where it will be saved, and `live` says that it is this machine's."""
    provenance = port.model.provenance
    label = str(provenance)
    sections = [
        Section.listing("summary", "The model", summary(port), ""),
        Section(
            "workloads",
            "Error per workload",
            "The error is that of a workload's energy, on held-out iterations. The error if unseen "
            "is that of a model which learned without this workload. A teacher that was given as "
            "a model may still know it from the other machine.",
            figures.model_errors(port, label),
            port.workloads.reset_index(),
            [name for name in _OF_THE_MODEL if "iterations" not in name],
            ["workload", *_OF_THE_MODEL],
            _OF_THE_MODEL,
        ),
        Section(
            "power",
            "Power over time",
            "The held-out iterations of each workload, end to end.",
            figures.power(port, label),
        ),
        Section(
            "importances",
            "What drives the estimate",
            "Mean absolute SHAP values on the training rows. The student is the model less its "
            "teacher, so its features are those that matter differently here.",
            figures.importances(port, label),
            port.importances.reset_index(),
            columns=[],
        ),
        Section.listing(
            "loop",
            "How little data would have done",
            loop_summary(port),
            "The loop adds iterations until it believes that each workload meets its target. These "
            "figures are of the model at which it stopped. " + " ".join(missed_targets(port)),
        ),
        Section(
            "targets",
            "What the loop believed, and what held",
            "The loop stops on the first estimate that looks good, so its own error flatters it.",
            figures.errors(port, label),
            port.workloads[list(_OF_THE_LOOP)].reset_index(),
            ["target", "loop_error", "error"],
            headings=_OF_THE_LOOP,
        ),
        Section(
            "iterations",
            "Iterations needed",
            "From scratch is the paper's Algorithm 4: XGBoost with no band. No teacher is this "
            "run's own student, targets and band, so it shows what the teacher alone saved.",
            figures.iterations(port, label),
        ),
        Section("convergence", "Convergence", figure=figures.convergence(port, label)),
    ]
    if credit:
        sections.append(Section("credit", "Data", credit))
    metrics = {**port.metrics, **asdict(provenance), "route": title.split(" · ")[0]}
    return Report(
        title, label, sections, metrics, verdict(port, live), next_command(port, model, live)
    )


def summary(port: Port) -> list[tuple[str, str]]:
    """The delivered model in a few lines."""
    lines = {
        "Known workloads": "{delivered_energy_error_median} median energy error, "
        "{delivered_energy_error_mean} mean, held out",
        "Unseen workloads": "{unseen_energy_error_median} median energy error, "
        "{unseen_energy_error_mean} mean",
        "Error per row": "{delivered_interval_mape} or {delivered_mae_watts} W, held out",
        f"{LEVEL:.0%} intervals": "cover {interval_coverage} of held-out rows, "
        "and are {interval_width} wide",
        "The teacher's help": "none that cross-validation can find"
        if (port.metrics.get("teacher_gain") or 0) < 0
        else "{teacher_gain} less error per row than without it, cross-validated",
        "Learned from": "{delivered_iterations} iterations",
    }
    return _filled(lines, port)


def loop_summary(port: Port) -> list[tuple[str, str]]:
    """The paper's figures, which are of the model at which the loop stopped."""
    lines = {
        "The loop stopped after": "{iterations} iterations, {collection_seconds} s of collection, "
        "{fit_seconds} s of fitting",
        "Its error, held out": "{energy_error_median} median, {energy_error_mean} mean",
        "As the loop saw it": "{loop_energy_error_median} median",
        "Targets met": "{workloads_met} of {workloads} in the loop, "
        "{workloads_met_held_out} of those held out too",
        "The teacher alone": "{naive_energy_error_median} as it is, "
        "{scaled_energy_error_median} scaled",
        "Speed-up": "{speedup}× over scratch with no band, {speedup_same_band}× with the same band",
    }
    return _filled(lines, port)


def missed_targets(port: Port) -> list[str]:
    """Workloads that missed their target, in the loop by the reason, and then held out."""
    table = port.workloads
    lines = [
        f"Missed the target in the loop: {', '.join(workloads.index)} ({str(why).rstrip('.')})."
        for why, workloads in table[~table["met"]].groupby("stopped_because")
    ]
    if len(flattered := table.index[table["met"] & (table["error"] > table["target"])]):
        lines.append(f"Met the target in the loop, but not held out: {', '.join(flattered)}.")
    return lines


def _filled(lines: dict[str, str], port: Port) -> list[tuple[str, str]]:
    """With the metrics in their places. A line with an unknown one is left out."""
    fractions = ("error", "interval", "gain")
    shown = {
        name: cell(value, any(part in name for part in fractions))
        for name, value in port.metrics.items()
    }
    unknown = [f"{{{name}}}" for name, value in port.metrics.items() if value is None]
    return [
        (heading, text.format_map(shown))
        for heading, text in lines.items()
        if not any(name in text for name in unknown)
    ]
