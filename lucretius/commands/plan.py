"""`lucretius plan`: which nodes of a cluster to run in the next window."""

import json
import shlex
import time
from functools import cache
from pathlib import Path

import pandas as pd

from lucretius.api import MLFLOW_SCHEMES, load
from lucretius.cluster.acting import Step, act, steps
from lucretius.cluster.backtest import backtest
from lucretius.cluster.example import write_example
from lucretius.cluster.optimiser import Solver
from lucretius.cluster.planning import Cluster, next_plan, survey
from lucretius.cluster.spec import Node, Spec, read_spec
from lucretius.commands.reading import read
from lucretius.commands.settings.base import as_plain, out_folder
from lucretius.commands.settings.data import ReadOptions
from lucretius.commands.settings.fleet import PlanSettings
from lucretius.commands.terminal import note, say, show_table
from lucretius.errors import require
from lucretius.files import write_text
from lucretius.models.power_model import PowerModel
from lucretius.reports.page import Report
from lucretius.reports.plan import plan_document, plan_report


def main(settings: PlanSettings) -> None:
    out = out_folder(settings.out, "plan")
    file = settings.cluster or write_example(out / "example", settings.seed)
    if not settings.cluster:
        note(f"Planning a SIMULATED example, {file}. Give your own as cluster=FILE.")
    spec = read_spec(file)
    cluster = open_cluster(spec, file.parent, settings.read)
    if settings.act:
        _check_can_act(spec, cluster)
    solver = Solver(settings.gap, settings.time_limit)
    plan = next_plan(cluster, settings.coverage, solver)
    todo = steps(cluster.fleet.names, cluster.running, plan.choice.running)

    from lucretius.tracking.runs import tracked  # MLflow takes seconds to import
    from lucretius.tracking.store import open_store

    with tracked(
        open_store(), f"plan {file.stem if settings.cluster else 'example'}", "plan"
    ) as run:
        run.log_settings(as_plain(settings))
        write_text(out / "plan.json", json.dumps(plan_document(cluster, plan), indent=1) + "\n")
        windows = 0 if settings.act else settings.backtest  # the window to act on has begun
        past = backtest(cluster, windows, settings.coverage, solver, _progress)
        report = plan_report(cluster, plan, past)
        run.describe(report.label, report.sections[0].text)
        run.publish(report, out)
        run.log_files([out / "plan.json"], out)
        _show(report)
        say(f"\nPlan: {out / 'plan.json'}\nReport: {out / 'report.html'}")
        if settings.act and spec.commands:
            act(todo, spec.commands, say)
        else:
            _dry_run(todo, spec)


def open_cluster(spec: Spec, folder: Path, reading: ReadOptions) -> Cluster:
    """Paths in the cluster's file start from its folder."""
    load_once = cache(load)

    def open_node(node: Node) -> tuple[PowerModel, pd.DataFrame]:
        logged = node.model.startswith(MLFLOW_SCHEMES)
        model = load_once(node.model if logged else folder / Path(node.model).expanduser())
        return model, read(folder / node.history.expanduser(), reading)

    return survey(spec, open_node)


def _check_can_act(spec: Spec, cluster: Cluster) -> None:
    require(spec.commands, "The cluster's file has no commands. Add start, drain and stop.")
    age = time.time() - cluster.demand.index[-1]
    require(
        age <= spec.window_seconds,
        f"The histories ended {age:,.0f} s ago, so the window to plan is over. "
        "Fetch fresh ones before acting.",
    )


def _progress(done: int, total: int) -> None:
    if done % max(total // 8, 1) == 0:
        note(f"Backtest: {done} of {total} plans")


def _show(report: Report) -> None:
    say(report.label)
    for section in report.sections:
        if section.table is not None:
            say(f"\n{section.heading}. {section.text}")
            table = section.shown()
            show_table(list(table), table.to_numpy().tolist())


def _dry_run(todo: list[Step], spec: Spec) -> None:
    needs = "act=true" if spec.commands else "commands in the cluster's file, and act=true"
    say(f"Dry run. To take these steps, add {needs}:" if todo else "No node has to start or stop.")
    for step in todo:
        command = f": {shlex.join(step.words(spec.commands))}" if spec.commands else ""
        say(f"  {step.action} {step.node}{command}")
