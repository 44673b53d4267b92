import numpy as np
import pandas as pd
import pytest

from lucretius.cluster.forecast import METHODS, Forecaster

NOISE = np.random.default_rng(0).normal(0, 1, 600)


def forecaster(demand, coverage=0.9):
    return Forecaster(pd.Series(demand, dtype=float), 3600, coverage)


@pytest.mark.parametrize(
    ("demand", "method"),
    [
        (np.tile(50 + NOISE[:24], 3)[:60], "yesterday"),
        (50 + NOISE, "regression"),
        (np.repeat([10, 90, 30, 70], 17), "last_window"),
    ],
)
def test_the_method_that_erred_least_is_used(demand, method):
    forecast = forecaster(demand).at(len(demand))
    assert forecast.method == method == min(forecast.errors, key=forecast.errors.get)
    assert set(forecast.errors) == set(METHODS)


def test_the_regression_is_least_squares():
    demand = 50 + NOISE[:200]
    terms = np.c_[
        np.array([demand[25 - lag : 201 - lag] for lag in (1, 2, 24, 25)]).T, np.ones(176)
    ]
    weights = np.linalg.lstsq(terms[:-1], demand[25:])[0]
    assert forecaster(demand).at(200).demand == pytest.approx(terms[-1] @ weights)


def test_the_future_is_never_seen():
    demand = 50 + NOISE[:100]
    for window in (5, 20, 60):
        assert forecaster(demand).at(window) == forecaster(demand[:window]).at(window)


@pytest.mark.parametrize("coverage", [0.7, 0.95])
def test_headroom_covers_the_share_asked_for(coverage):
    demand = 50 + 20 * np.sin(np.arange(600) * np.pi / 12) + 3 * NOISE
    forecasts = map(forecaster(demand, coverage).at, range(100, 600))
    covered = demand[100:] <= [forecast.demand + forecast.headroom for forecast in forecasts]
    assert covered.mean() == pytest.approx(coverage, abs=0.04)


@pytest.mark.parametrize("level", [0, 30])
def test_gaps_are_not_zero_demand(level):
    demand = np.where(NOISE[:100] > 0.5, np.nan, level)
    forecast = forecaster(demand).at(100)
    assert (forecast.demand, forecast.headroom) == pytest.approx((level, 0))
