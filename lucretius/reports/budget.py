"""The report of error against data budget."""

import pandas as pd
from matplotlib.figure import Figure

from lucretius.reports.page import Report, Section
from lucretius.reports.style import BLUE, GREEN, GREY, ORANGE, new_figure, short
from lucretius.traces.provenance import Provenance

_LOOKS = {
    "paper": ("the paper's method", ORANGE, "-"),
    "xgb_alone": ("XGBoost, no teacher", GREY, "--"),
    "auto_alone": ("auto, no teacher", GREEN, "--"),
    "auto_ported": ("auto, ported", BLUE, "-"),
}
_ERRORS = {"row_error": "Error per row", "energy_error": "Error of a workload's energy"}
NEAR = 0.25  # a budget is enough if its error is at most this share above the lowest
_METHOD = (
    "On the held-out half of the destination's iterations, of all workloads, averaged over "
    "workloads, pairs and repeats. A budget is workloads × iterations of each."
)


def budget_report(trials: pd.DataFrame, watts: Provenance, credit: str) -> Report:
    label = f"{watts}; pairs of machines: {trials['pair'].nunique()}"
    by_budget = trials.groupby("budget", sort=False)
    cost = by_budget[["rows", "seconds"]].mean().sort_values("rows", kind="stable")
    means = {
        error: trials.pivot_table(error, "budget", "contender").loc[cost.index, list(_LOOKS)]
        for error in _ERRORS
    }
    sections = [
        Section(error, heading, table=cost.join(means[error]).reset_index(), percent=list(_LOOKS))
        for error, heading in _ERRORS.items()
    ]
    sections.append(
        Section(
            "trials",
            "Data",
            f"{credit} Each trial is a row of tables/trials.csv.".strip(),
            table=trials,
            columns=[],
        )
    )
    curves = Section("budget", "Error against data", _METHOD, _curves(means, cost, label))
    metrics: dict[str, float | str] = {
        f"{budget}/{contender}/{error}": value
        for error, table in means.items()
        for budget, row in table.to_dict("index").items()
        for contender, value in row.items()
    }
    source = {"power_source": watts.power_source}
    title, verdict = "How much data a port needs", _verdict(trials, means, cost, watts)
    seconds = cost["seconds"][_enough(means)]
    following = f"lucretius run machine=local teacher=MODEL budget={seconds:.0f}"
    return Report(title, label, [curves, *sections], metrics | source, verdict, following)


def _enough(means: dict[str, pd.DataFrame]) -> str:
    """The smallest budget at which the default port is near its best."""
    errors = means["row_error"]["auto_ported"]
    return str((errors <= (1 + NEAR) * errors.min()).idxmax())


def _verdict(
    trials: pd.DataFrame, means: dict[str, pd.DataFrame], cost: pd.DataFrame, watts: Provenance
) -> list[str]:
    budget = _enough(means)
    rows, energy = (means[error].loc[budget] for error in _ERRORS)
    chosen = trials[(trials["budget"] == budget) & (trials["contender"] == "auto_ported")]
    worst = chosen.sort_values("worst_energy_error").iloc[-1]
    lines = [
        f"With {budget} ({cost['seconds'][budget]:,.0f} s of data) the default port is "
        f"{energy['auto_ported']:.1%} wrong in energy and {rows['auto_ported']:.1%} per row, held "
        f"out. It is worst on {short(worst['worst_workload'], 60)}, at "
        f"{worst['worst_energy_error']:.1%}.",
        "That is the largest budget tried, and more data may help further."
        if budget == cost.index[-1]
        else f"That is enough: its error per row is at most {NEAR:.0%} above the lowest found.",
        f"On the same data, the error per row is {rows['auto_alone']:.1%} with no teacher, and "
        f"{rows['paper']:.1%} by the paper's method.",
    ]
    if not watts.measured:
        lines.append("These watts are SIMULATED, so this says nothing of a real machine.")
    return lines


def _curves(means: dict[str, pd.DataFrame], cost: pd.DataFrame, label: str) -> Figure:
    figure, axes = new_figure(label, columns=2)
    ticks = [
        f"{str(budget).replace('x', '×')}\n{rows:,.0f}" for budget, rows in cost["rows"].items()
    ]
    for panel, (error, table) in zip(axes, means.items(), strict=True):
        for contender, (name, colour, line) in _LOOKS.items():
            panel.plot(cost["rows"], 100 * table[contender], f"o{line}", c=colour, ms=4, label=name)
        panel.set(title=f"{_ERRORS[error]} (%)", xscale="log", ylim=(0, None))
        panel.set_xticks(cost["rows"], ticks)
        panel.set_xlabel("destination data: workloads × iterations, and rows")
        panel.minorticks_off()
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure
