"""The figures of one run."""

import math

import numpy as np
from matplotlib.figure import Figure

from lucretius.reports.style import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    RED,
    log_scale,
    new_figure,
    short,
)
from lucretius.training.evaluation import Port

MOST_WORKLOADS = 60  # that a figure names; the tables have them all
MOST_PANELS = 12
MOST_POINTS = 400
MOST_FEATURES = 15


def model_errors(port: Port, label: str) -> Figure:
    table = port.workloads.sort_values("delivered_error", na_position="first").tail(MOST_WORKLOADS)
    figure, (axes,) = new_figure(label, height=1.4 + 0.25 * len(table))
    y = np.arange(len(table))
    axes.barh(y + 0.2, 100 * table["delivered_error"], 0.4, color=BLUE, label="held out")
    if table["unseen_error"].notna().any():
        axes.barh(y - 0.2, 100 * table["unseen_error"], 0.4, color=PURPLE, label="if unseen")
    axes.set_yticks(y, map(short, table.index))
    axes.set(xlabel="energy error (%)", xlim=(0, None))
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def errors(port: Port, label: str) -> Figure:
    table = port.workloads.sort_values("error", na_position="first").tail(MOST_WORKLOADS)
    taught = bool(table["naive_error"].notna().any())
    figure, axes = new_figure(label, columns=1 + taught, height=1.7 + 0.25 * len(table))
    y = np.arange(len(table))
    axes[0].barh(y, 100 * table["error"], 0.6, color=BLUE, label="held out")
    axes[0].errorbar(
        100 * table["loop_error"], y, xerr=100 * table["spread"].fillna(0),
        fmt="o", ms=4, color=ORANGE, label="as the loop saw it",
    )  # fmt: skip
    axes[0].plot(100 * table["target"], y, "k|", ms=11, label="target")
    axes[0].set_yticks(y, map(short, table.index))
    axes[0].set(title="Where the loop stopped", xlabel="energy error (%)", xlim=(0, None))
    if taught:
        for offset, column, name, colour in [
            (0.2, "naive_error", "teacher as it is", GREY),
            (-0.2, "scaled_error", "teacher, scaled", GREEN),
        ]:
            axes[1].barh(y + offset, 100 * table[column], 0.4, color=colour, label=name)
        axes[1].set(title="The teacher alone", xlabel="energy error (%)", yticks=[])
        axes[1].set_ylim(axes[0].get_ylim())
    figure.legend(loc="outside lower center", ncols=5)
    return figure


def power(port: Port, label: str) -> Figure | None:
    workloads = list(port.held_out.groupby("workload"))[:MOST_PANELS]
    if not workloads:
        return None
    columns = min(3, len(workloads))
    rows = math.ceil(len(workloads) / columns)
    figure, axes = new_figure(label, rows, columns, height := 1.2 + 1.6 * rows)
    figure.set_layout_engine(None)  # measuring so many panels takes longer than drawing them
    margins = {"left": 0.08, "right": 0.98, "top": 1 - 0.6 / height, "bottom": 0.8 / height}
    figure.subplots_adjust(**margins, wspace=0.22, hspace=0.45)
    metered = port.model.provenance.power_source
    for panel, (name, own) in zip(axes, workloads, strict=False):
        own = own.assign(time=own["duration"].cumsum()).iloc[:: math.ceil(len(own) / MOST_POINTS)]
        panel.plot(own["time"], own["power"], color=GREY, lw=1.4, label=metered)
        panel.plot(own["time"], own["predicted"], color=BLUE, lw=0.8, label="estimated")
        panel.set_title(short(name), fontsize=9)
        panel.locator_params(nbins=3)
    for panel in axes[len(workloads) :]:
        panel.set_visible(False)
    for panel in axes[::columns]:
        panel.set_ylabel("watts")
    for panel in axes[len(workloads) - columns : len(workloads)]:
        panel.set_xlabel("seconds")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="lower center", ncols=2)
    return figure


def iterations(port: Port, label: str) -> Figure:
    table = port.workloads.head(MOST_WORKLOADS)
    series = {
        "iterations": ("this run", BLUE),
        "same_band_iterations": ("no teacher", ORANGE),
        "scratch_iterations": ("from scratch", GREY),
    }
    present = [column for column in series if column in table]
    figure, (axes,) = new_figure(label)
    x, width = np.arange(len(table)), 0.8 / len(present)
    for place, column in enumerate(present):
        name, colour = series[column]
        bars = axes.bar(x + (place + 0.5) * width - 0.4, table[column], width, color=colour)
        bars.set_label(name)
        if len(table) <= 16:
            axes.bar_label(bars, fontsize=7)
    axes.set_xticks(x, map(short, table.index), rotation=35, ha="right")
    axes.set_ylabel("iterations")
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def convergence(port: Port, label: str) -> Figure:
    rounds = port.training.rounds
    figure, (error, met) = new_figure(label, columns=2, height=3.2)
    seconds = [step.collection_seconds for step in rounds]
    worst = [100 * step.errors.max() for step in rounds]
    error.plot(seconds, worst, ".-", color=RED, label="worst workload")
    error.plot(seconds, [100 * step.errors.median() for step in rounds], ".-", label="median")
    if held_out := port.metrics["energy_error_median"]:
        error.plot(seconds[-1], 100 * held_out, "k*", ms=10, label="median, held out")
    if np.any(np.greater(worst, 0)):
        log_scale(error, "y")
    error.set(xlabel="seconds of collection", ylabel="energy error in the loop (%)")
    figure.legend(loc="outside lower center", ncols=3)
    met.plot(seconds, [step.met for step in rounds], ".-", drawstyle="steps-post", color=GREEN)
    met.set(xlabel="seconds of collection", ylabel="workloads on target")
    met.set_ylim(0, 1.05 * len(port.workloads))
    return figure


def importances(port: Port, label: str) -> Figure:
    table = port.importances
    height = 1.2 + 0.22 * min(len(table), MOST_FEATURES)
    figure, axes = new_figure(label, columns=table.shape[1], height=height)
    for panel, role in zip(axes, table.columns, strict=True):
        top = table[role].nlargest(MOST_FEATURES)[::-1]
        colour = GREY if role == "teacher" else BLUE
        panel.barh(range(len(top)), top, color=colour, tick_label=list(map(short, top.index)))
        panel.set(title=role.capitalize(), xlabel="mean |SHAP| (W)")
    return figure
