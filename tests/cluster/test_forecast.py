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


@pytest.mark.parametrize("lead", [0, 3])
def test_the_regression_is_least_squares(lead):
    demand = pd.Series(50 + NOISE[:200])
    terms = np.c_[demand, demand.shift(), demand.ewm(span=8).mean(), np.ones(200)][1:]
    weights = np.linalg.lstsq(terms[: -1 - lead], demand[2 + lead :])[0]
    forecast = Forecaster(demand, 60, 0.9, lead).at(200)  # less than a day of minutes
    assert forecast.demand == pytest.approx(terms[-1] @ weights, rel=1e-4)


def test_the_shape_of_the_day_is_seen_hours_ahead():
    wave = 50 + 20 * np.sin(np.arange(600) * np.pi / 12)
    forecasts = Forecaster(pd.Series(wave + NOISE), 3600, 0.9, lead=6).demand
    assert abs(forecasts[200:594] - wave[206:]).mean() < 1  # the last window is 18 off


@pytest.mark.parametrize("lead", [0, 2, 30])
def test_the_future_is_never_seen(lead):
    demand = pd.Series(50 + NOISE[:100])
    whole = Forecaster(demand, 3600, 0.9, lead)
    for window in (5, 20, 90):
        assert whole.at(window) == Forecaster(demand[:window], 3600, 0.9, lead).at(window)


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
