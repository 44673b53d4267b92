"""Watts, joules and seconds as they are printed."""

import math


def figure(value: float, percent: bool = False) -> str:
    if not math.isfinite(value):
        return "–"
    return f"{value:.1%}" if percent else f"{value:,.0f}" if value >= 99.95 else f"{value:.3g}"


def span(low: float, high: float) -> str:
    return "–" if math.isnan(low) else f"{figure(low)} to {figure(high)}"
