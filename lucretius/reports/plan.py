"""The report of a cluster's plan and its backtest."""

from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from lucretius.cluster.acting import steps
from lucretius.cluster.backtest import Backtest
from lucretius.cluster.curves import KNOTS
from lucretius.cluster.forecast import METHODS
from lucretius.cluster.planning import Cluster, Plan
from lucretius.reports.page import Report, Section
from lucretius.reports.style import BLUE, GREEN, GREY, ORANGE, RED, new_figure

_COLOURS = {"all_on": GREY, "threshold": ORANGE, "foresight": GREEN, "plan": BLUE}
_MOST_CURVES = 10


def plan_report(cluster: Cluster, plan: Plan, past: Backtest | None) -> Report:
    label = f"Estimated by models of {cluster.provenance}"
    sections = [
        Section(
            "plan", "The next window", _summary(cluster, plan),
            table=_nodes(cluster, plan), percent=("share", "load"),
        ),
        Section(
            "forecast", "Forecast",
            "Mean absolute error over mean demand, with each window forecast from those before it.",
            table=_forecasts(plan), percent=("error",),
        ),
    ]  # fmt: skip
    if past:
        text = (
            f"The last {len(past.windows)} windows. The threshold of {past.threshold:.0%} is the "
            "rule's best, in hindsight, at no more violations than the plan's."
        )
        figure, percent = _timeline(cluster, past, label), ("energy_saved", "sla_violation_share")
        sections.append(Section("backtest", "Backtest", text, figure, _policies(past), percent))
    sections.append(Section("curves", "Power curves", figure=_curves(cluster, label)))
    return Report("Cluster plan", label, sections, _metrics(cluster, plan, past))


def plan_document(cluster: Cluster, plan: Plan) -> dict[str, Any]:
    """What plan.json holds."""
    todo = steps(cluster.fleet.names, cluster.running, plan.choice.running)
    return _expectations(cluster, plan) | {
        "window_start": datetime.fromtimestamp(cluster.demand.index[-1], UTC).isoformat(),
        "window_seconds": cluster.fleet.window_seconds,
        "nodes": _nodes(cluster, plan).to_dict("records"),
        "steps": [vars(step) for step in todo],
    }


def _summary(cluster: Cluster, plan: Plan) -> str:
    fleet, outcome = cluster.fleet, plan.outcome
    text = (
        f"Run {plan.choice.running.sum()} of {len(fleet.names)} nodes for a demand of "
        f"{plan.forecast.demand:.4g} and headroom of {plan.forecast.headroom:.3g}, of a capacity "
        f"of {fleet.capacity.sum():g}. Expect {outcome.watts[0].sum():,.0f} W and a response time "
        f"of {outcome.response[0]:.3g} s ({'fitted' if fleet.response.fitted else 'M/M/1'}), "
        f"against an SLA of {fleet.sla.response_seconds:g} s. "
        f"The optimality gap is {plan.choice.gap:.2%}."
    )
    for row, case in enumerate(("The forecast", "With its headroom, the forecast")):
        if outcome.unserved[row]:
            return f"{text} {case} EXCEEDS CAPACITY by {outcome.unserved[row]:.4g}. Add nodes."
        if outcome.violated[row]:
            return f"{text} {case} MISSES THE SLA."
    return text


def _nodes(cluster: Cluster, plan: Plan) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "node": cluster.fleet.names,
            "runs_now": cluster.running,
            "runs": plan.choice.running,
            "share": plan.choice.shares,
            "load": plan.outcome.loads[0],
            "watts": plan.outcome.watts[0],
        }
    )


def _forecasts(plan: Plan) -> pd.DataFrame:
    table = pd.DataFrame({"method": METHODS})
    return table.assign(
        error=table["method"].map(plan.forecast.errors),
        used=table["method"] == plan.forecast.method,
    )


def _policies(past: Backtest) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "policy": policy,
            "kWh": record.watt_hours / 1000,
            "energy_saved": past.energy_saved(policy),
            "sla_violation_share": record.violation_share,
            "unserved_demand": record.outcome.unserved.sum(),
            "switches": record.switches,
        }
        for policy, record in past.records.items()
    )


def _expectations(cluster: Cluster, plan: Plan) -> dict[str, Any]:
    return {
        "power_source": cluster.provenance.power_source,
        "forecast_method": plan.forecast.method,
        "forecast_demand": plan.forecast.demand,
        "headroom": plan.forecast.headroom,
        "nodes_running": int(plan.choice.running.sum()),
        "expected_watts": float(plan.outcome.watts[0].sum()),
        "expected_response_seconds": float(plan.outcome.response[0]),
        "unserved_demand": float(plan.outcome.unserved[0]),
        "unserved_with_headroom": float(plan.outcome.unserved[1]),
        "optimality_gap": plan.choice.gap,
    }


def _metrics(cluster: Cluster, plan: Plan, past: Backtest | None) -> dict[str, Any]:
    metrics = _expectations(cluster, plan)
    metrics |= {f"forecast_error_{name}": plan.forecast.errors.get(name) for name in METHODS}
    if not past:
        return metrics | {"energy_saved": None, "sla_violation_share": None}
    for policy, record in past.records.items():
        prefix = "" if policy == "plan" else f"{policy}_"
        metrics[f"{prefix}energy_saved"] = past.energy_saved(policy)
        metrics[f"{prefix}sla_violation_share"] = record.violation_share
    return metrics | {"threshold": past.threshold, "backtest_windows": len(past.windows)}


def _timeline(cluster: Cluster, past: Backtest, label: str) -> Figure:
    figure, (demand, nodes, watts, response) = new_figure(label, rows=4, height=8)
    windows, sla = past.windows, cluster.fleet.sla.response_seconds
    hours = (windows.index.to_numpy() - windows.index[-1]) / 3600
    top = windows["forecast"] + windows["headroom"]
    demand.fill_between(hours, windows["forecast"], top, alpha=0.3, label="forecast and headroom")
    demand.plot(hours, windows["demand"], color="#222", linewidth=1, label="demand")
    for policy, colour in _COLOURS.items():
        record = past.records[policy]
        style: dict[str, Any] = {"color": colour, "linewidth": 1.8 if policy == "plan" else 1}
        nodes.step(hours, record.running.sum(axis=1), label=policy.replace("_", " "), **style)
        watts.step(hours, record.outcome.watts.sum(axis=1), **style)
        response.step(hours, record.outcome.response, **style)
    outcome = past.records["plan"].outcome
    response.axhline(sla, color=RED, linestyle="--", linewidth=1, label="SLA")
    missed = outcome.violated
    response.plot(hours[missed], outcome.response[missed], "x", color=RED, label="plan's violation")
    names = ("demand", "nodes running", "watts", "response time (s)")
    for axes, name in zip(figure.axes, names, strict=True):
        axes.set(ylabel=name, ylim=(0, None))
        if axes is not watts:
            axes.legend(ncols=4, loc="lower left", bbox_to_anchor=(0, 0.95))
    response.set_xlabel("hours before the end of the history")
    return figure


def _curves(cluster: Cluster, label: str) -> Figure:
    figure, (axes,) = new_figure(label)
    fleet = cluster.fleet
    shown = np.unique(np.linspace(0, len(fleet.names) - 1, _MOST_CURVES).round().astype(int))
    lines = [axes.plot(100 * KNOTS, fleet.watts[node], marker=".")[0] for node in shown]
    title = f"{len(shown)} of {len(fleet.names)} nodes" if len(shown) < len(fleet.names) else None
    names = [fleet.names[node][:30] for node in shown]
    axes.legend(lines, names, title=title, loc="upper left", bbox_to_anchor=(1, 1))
    axes.set(xlabel="load (%)", ylabel="watts", ylim=(0, None))
    return figure
