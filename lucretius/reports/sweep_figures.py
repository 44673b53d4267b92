"""The figures of a sweep. `names` labels the jobs, by number."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lucretius.reports.style import BLUE, GREY, ORANGE, log_scale, new_figure, short

MOST_COLUMNS = 40


def ranking(table: pd.DataFrame, names: pd.Series, label: str) -> Figure:
    figure, (error, cost) = _by_job(names[table.index], label, 2)
    y = np.arange(len(table))
    error.bar_label(error.barh(y, 100 * table["error"], 0.65, label="held out"), fmt=" %.2f")
    error.plot(100 * table["loop_error"], y, "o", ms=4, color=ORANGE, label="as the loop saw it")
    error.set(xlabel="median energy error (%)", xmargin=0.12)
    cost.barh(y, table["collection_s"], 0.65, color=GREY)
    cost.set_xlabel("seconds of collection")
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def errors(workloads: pd.DataFrame, names: pd.Series, label: str) -> Figure:
    panels = {
        "error": ("energy error (%)", 100),
        "scratch_error": ("from scratch: energy error (%)", 100),
        "mae_watts": ("error per row (W)", 1),
    }
    present = [column for column in panels if column in workloads]
    figure, axes = _by_job(names, label, len(present))
    for panel, column in zip(axes, present, strict=True):
        title, scale = panels[column]
        boxes = [scale * workloads.loc[job, column].dropna() for job in names.index]
        panel.boxplot(
            boxes, positions=range(len(boxes)), orientation="horizontal", widths=0.6,
            showmeans=True, manage_ticks=False, flierprops={"ms": 3}, meanprops={"ms": 4},
        )  # fmt: skip
        panel.set(xlabel=title, xlim=(0, None))
    return figure


def time(results: pd.DataFrame, workloads: pd.DataFrame, names: pd.Series, label: str) -> Figure:
    compared = bool(results["speedup"].notna().any())
    figure, axes = _by_job(names, label, 1 + compared)
    y, collection = np.arange(len(names)), results["collection_seconds"]
    axes[0].barh(y, collection, 0.65, color=BLUE, label="collection")
    axes[0].barh(y, results["fit_seconds"], 0.65, left=collection, color=ORANGE, label="fitting")
    axes[0].set_xlabel("this job (s)")
    if compared:
        whole = results["speedup"].astype(float) * (collection + results["fit_seconds"])
        scratch = workloads["scratch_seconds"].groupby(level=0).sum()
        axes[1].barh(y, scratch, 0.65, color=BLUE)
        axes[1].barh(y, whole - scratch, 0.65, left=scratch, color=ORANGE)
        axes[1].set_xlabel("from scratch with no band (s)")
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def tradeoff(results: pd.DataFrame, label: str) -> Figure | None:
    known = results.dropna(subset=["speedup", "energy_error_median"])
    if known.empty:
        return None
    figure, (axes,) = new_figure(label)
    lost = 100 * (known["energy_error_median"] - known["scratch_energy_error_median"])
    axes.scatter(lost, known["speedup"])
    for job, point in zip(known.index, zip(lost, known["speedup"], strict=True), strict=True):
        axes.annotate(str(job), point, xytext=(4, 3), textcoords="offset points", fontsize=8)
    axes.axhline(1, color=GREY, lw=0.8)
    axes.axvline(0, color=GREY, lw=0.8)
    log_scale(axes, "y")
    axes.set(xlabel="median energy error above from scratch (points)", ylabel="speed-up (×)")
    return figure


def naive(workloads: pd.DataFrame, names: pd.Series, label: str) -> Figure | None:
    ratio = workloads["mean_watts"] / workloads["source_mean_watts"]
    maps = {
        "the teacher as it is: energy error (%)": _grid(100 * workloads["naive_error"]),
        "mean watts, destination over source": _grid(ratio),
    }
    return _heat_maps({title: grid for title, grid in maps.items() if grid.size}, names, label)


def shap(values: pd.DataFrame, role: str, names: pd.Series, label: str) -> Figure | None:
    if role not in values:
        return None
    grid = _grid(values[role])
    top = grid[grid.mean().nlargest(25).index]
    return _heat_maps({f"{role}s: mean |SHAP| (W)": top}, names, label)


def by_setting(means: pd.DataFrame, label: str) -> Figure:
    figure, (axes,) = new_figure(label, height=3)
    x, y = 100 * means["error"], means["collection_s"]
    axes.scatter(x, y)
    for value, point in zip(means.index, zip(x, y, strict=True), strict=True):
        axes.annotate(short(value), point, xytext=(5, 3), textcoords="offset points")
    axes.margins(0.12)
    axes.set_title(f"by {short(means.index.name)}")
    axes.set(xlabel="median energy error, held out (%)", ylabel="seconds of collection")
    return figure


def _by_job(names: pd.Series, label: str, columns: int) -> tuple[Figure, list[Axes]]:
    figure, axes = new_figure(label, columns=columns, height=min(1.5 + 0.26 * len(names), 40))
    for panel in axes:
        panel.set(ylim=(len(names) - 0.4, -0.6), yticks=[])
    axes[0].set_yticks(range(len(names)), [short(name, 44) for name in names])
    return figure, axes


def _grid(values: pd.Series) -> pd.DataFrame:
    return values.dropna().unstack() if values.notna().any() else pd.DataFrame()


def _heat_maps(maps: dict[str, pd.DataFrame], names: pd.Series, label: str) -> Figure | None:
    if not maps:
        return None
    longest = max(len(short(name)) for grid in maps.values() for name in grid.columns)
    height = sum(1.2 + 0.05 * longest + 0.24 * len(grid) for grid in maps.values())
    figure, axes = new_figure(label, rows=len(maps), height=min(height, 60))
    for panel, (title, whole) in zip(axes, maps.items(), strict=True):
        grid = whole.iloc[:, :MOST_COLUMNS]
        image = panel.imshow(grid, cmap="YlGnBu", aspect="auto")
        figure.colorbar(image, pad=0.01, aspect=25)
        panel.set_title(title, fontsize=9)
        panel.set_yticks(range(len(grid)), [short(name, 44) for name in names[grid.index]])
        panel.set_xticks(range(grid.shape[1]), map(short, grid), rotation=40, ha="right")
        cells = np.asarray(grid if grid.shape[1] <= 25 else [], float)
        for (row, column), value in np.ndenumerate(cells):
            if np.isfinite(value):
                colour = "white" if np.asarray(image.norm(value)) > 0.6 else "black"
                digits = 0 if value >= 10 else 1 if grid.shape[1] > 14 else 2
                text = f"{value:.{digits}f}"
                panel.text(column, row, text, ha="center", va="center", size=6, color=colour)
    return figure
