"""The figures of a comparison. The numbers in the docstrings are those of Zhu et al. 2016."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lucretius.reports.style import BLUE, GREY, log_scale, new_figure, short

SPLITS = {"shuffled": "Shuffled rows", "later": "Later time", "unseen": "Unseen workloads"}
SCORES = {
    "rmse": "RMSE (W)",
    "success_1": "Estimates within 1%",
    "success_5": "Estimates within 5%",
    "success_10": "Estimates within 10%",
}
MOST_FEATURES = 40


def accuracy(label: str, scores: pd.DataFrame) -> Figure:
    height = 1.3 + 0.25 * scores["family"].nunique()
    figure, panels = new_figure(label, 1, scores["split"].nunique(), height)
    for axes, (split, rows) in zip(panels, scores.groupby("split", sort=False), strict=True):
        _bars(axes, rows, "family", "rmse")
        axes.set(
            title=SPLITS[str(split)], xlabel=SCORES["rmse"], xlim=(0, 1.05 * scores["rmse"].max())
        )
    return figure


def distributions(label: str, scores: pd.DataFrame, unit: str) -> Figure:
    """Figures 6 and 7."""
    by_split = scores.groupby("split", sort=False)
    figure, panels = new_figure(label, len(by_split), len(SCORES), 0.9 + 2 * len(by_split))
    for number, (split, rows) in enumerate(by_split):
        line = panels[number * len(SCORES) :][: len(SCORES)]
        line[0].set_ylabel(f"{SPLITS[str(split)]}\nshare of {unit}s")
        for axes, (score, title) in zip(line, SCORES.items(), strict=True):
            for family, values in rows.groupby("family", sort=False)[score]:
                axes.ecdf(values, label=family, linewidth=1.2)
            axes.set(xlabel=title, ylim=(0, 1.02))
            if score != "rmse":
                _percent(axes)
    return _with_legend(figure)


def learning_curves(label: str, curves: pd.DataFrame) -> Figure:
    """Figure 5."""
    figure, panels = new_figure(label, 1, 2)
    for axes, rows in zip(panels, ("test", "training"), strict=True):
        for family, points in curves.groupby("family", sort=False):
            axes.plot(100 * points["share"], points[f"{rows}_rmse"], ".-", label=family)
        axes.set(title=f"On the {rows} rows", xlabel="Training rows used (%)", ylabel="RMSE (W)")
        axes.set_ylim(0, 1.05 * curves[["test_rmse", "training_rmse"]].to_numpy().max())
        log_scale(axes, "x")
    return _with_legend(figure)


def correlations(label: str, table: pd.DataFrame) -> Figure:
    """Table 1. `table` has a row per feature, strongest first, and a column per node."""
    table = table[:MOST_FEATURES]
    figure, (axes,) = new_figure(label, height=1.5 + 0.17 * len(table))
    for node in table:
        axes.plot(table[node], range(len(table)), "o", markersize=4, label=short(node))
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.set_yticks(range(len(table)), map(short, table.index))
    axes.set(xlim=(-1.03, 1.03), ylim=(len(table), -1), xlabel="Correlation with power")
    axes.grid(axis="y", alpha=0.3)
    return _with_legend(figure)


def loads(label: str, table: pd.DataFrame) -> Figure:
    """Figures 2 and 3."""
    by_feature = table.groupby("feature", sort=False)
    figure, panels = new_figure(label, 2, len(by_feature), 4.8)
    for column, (feature, rows) in enumerate(by_feature):
        level, change = panels[column :: len(by_feature)]
        for node, points in rows.groupby("node", sort=False):
            level.plot(points["load"], points["share"], label=short(node))
            change.plot(points["change"], points["share"])
        level.set(title=short(feature), xlabel="Load, over its largest", ylabel="Share of rows")
        change.set(xlabel="Change between periods", ylabel="Share of periods")
    return _with_legend(figure)


def ablation(label: str, scores: pd.DataFrame) -> Figure:
    """Figure 12."""
    by_family = scores.groupby("family", sort=False)
    height = 0.4 + len(by_family) * (0.8 + 0.22 * scores["features"].nunique())
    figure, panels = new_figure(label, len(by_family), 3, height)
    for line, (family, rows) in enumerate(by_family):
        for axes, score in zip(panels[3 * line : 3 * line + 3], SCORES, strict=False):
            _bars(axes, rows, "features", score)
            axes.set(title=family, xlabel=SCORES[score], xlim=(0, 1.05 * scores[score].max() or 1))
            if score != "rmse":
                _percent(axes)
    return figure


def moves(label: str, table: pd.DataFrame) -> Figure:
    """Figure 11."""
    figure, (axes,) = new_figure(label, height=1.1 + 0.25 * table["family"].nunique())
    _bars(axes, table, "family", "fit_ratio")
    _percent(axes)
    axes.set_xlabel("Fit ratio: the mean, and each pair of nodes")
    return figure


def _bars(axes: Axes, rows: pd.DataFrame, by: str, value: str) -> None:
    """A bar for each group's mean, and a dot for each of its members."""
    place, names = pd.factorize(rows[by])
    axes.barh(range(len(names)), rows[value].groupby(place).mean(), color=BLUE, alpha=0.45)
    if len(rows) > len(names):
        axes.plot(rows[value], place, ".", color="#222", markersize=4)
    axes.set_yticks(range(len(names)), names)
    axes.invert_yaxis()
    if spec := axes.get_subplotspec():
        axes.tick_params(labelleft=spec.is_first_col())


def _percent(axes: Axes) -> None:
    axes.locator_params("x", nbins=3)
    axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")


def _with_legend(figure: Figure) -> Figure:
    lines = [
        line for line in figure.axes[0].lines if not str(line.get_label()).startswith("_child")
    ]
    if len(lines) <= 10:  # colours repeat beyond that
        names = [str(line.get_label()) for line in lines]
        columns = 10 if sum(map(len, names)) < 60 else 5 if max(map(len, names)) < 18 else 3
        figure.legend(lines, names, loc="outside lower center", ncols=columns, columnspacing=1.2)
    return figure
