"""A port as an MLflow run."""

from pathlib import Path

from lucretius.reports.page import Report
from lucretius.reports.port import missed_targets
from lucretius.tracking.models import log_model
from lucretius.tracking.runs import Run
from lucretius.training.evaluation import Port


def log_port(run: Run, port: Port, report: Report, out: Path, register: str | None = None) -> str:
    """Write the model and the report into `out`, and then into the run. Gives the model's URI."""
    port.model.save(out / "model")
    run.publish(report, out)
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
    run.log_values({f"stage/{name}_seconds": time for name, time in port.stage_seconds.items()})
    run.call("log_table", port.workloads.reset_index(), "tables/workloads.json")
    about = [f"{report.title}. {report.label}.", *report.verdict]
    uri = log_model(run, port.model, register, about) or f"runs:/{run.id}/model"
    run.describe(*about, *missed_targets(port), uri=uri)
    return uri
