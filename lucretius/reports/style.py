"""The look that all figures share."""

import textwrap

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

BLUE, ORANGE, GREEN, RED, PURPLE, GREY = COLOURS = (
    "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#8a8f98",
)  # fmt: skip

matplotlib.rcParams.update(
    {
        "axes.prop_cycle": cycler(color=[*COLOURS, "#56b4e9", "#222", "#8c6d31", "y"]),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titley": 1.0,  # left to find its own place, each title measures all the ticks
        "font.size": 9,
        "legend.frameon": False,
        "text.parse_math": False,  # a workload called $x$ is not a formula
    }
)


def new_figure(
    label: str, rows: int = 1, columns: int = 1, height: float = 3.6
) -> tuple[Figure, list[Axes]]:
    """A page-wide figure. `label` says where its watts came from, and is printed on it."""
    figure = Figure(figsize=(9, height))
    figure.suptitle(textwrap.fill(label, 150), x=0.995, ha="right", fontsize=8, color="#555")
    figure.set_layout_engine("constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def log_scale(axes: Axes, which: str) -> None:
    """A logarithmic `x` or `y` axis with plain numbers, for data that is already plotted."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    low, high = axis.get_view_interval()
    steps = matplotlib.ticker.LogLocator(subs=(1, 2, 5))
    axis.set_major_locator(steps if high > 10 * low else matplotlib.ticker.AutoLocator())
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter("")


def short(name: object, most: int = 32) -> str:
    """A name that leaves room for the plot."""
    text = " ".join(str(name).split())
    return text if len(text) <= most else f"{text[: most - 1]}…"
