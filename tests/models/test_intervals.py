from dataclasses import replace

import numpy as np
import pytest

import lucretius
from lucretius.errors import LucretiusError
from lucretius.models import conformal


def noisy(trace, seed):
    """The busiest workload's meter readings scatter five times as much as the others'."""
    scatter = np.where(trace["workload"] == "w2", 0.05, 0.01)
    return trace.assign(power=trace["power"] * np.random.default_rng(seed).normal(1, scatter))


@pytest.fixture(scope="module", params=["auto", "linear"])
def model(request, make_trace):
    return lucretius.train(noisy(make_trace(iterations=30), 10), request.param)


@pytest.fixture(scope="module")
def unseen(make_trace):
    return noisy(make_trace(iterations=100, seed=1), 11)


@pytest.mark.parametrize("level", [0.5, 0.9])
def test_intervals_cover_their_share_of_unseen_rows(model, unseen, level):
    low, high = model.predict_interval(unseen, level)
    assert unseen["power"].between(low, high).mean() == pytest.approx(level, abs=0.05)


def test_intervals_are_wider_where_the_meter_scatters(model, unseen):
    watts, low, high, _ = model.estimate(unseen)
    width = unseen.assign(width=(high - low) / watts).groupby("workload")["width"].mean()
    assert width["w2"] > 1.2 * width["w1"]


def test_energy_intervals_cover_their_share_of_unseen_iterations(model, unseen):
    runs = [run for _, run in unseen[unseen["iteration"] <= 30].groupby(["workload", "iteration"])]
    low, high = np.transpose([model.energy_interval(run, 0.8) for run in runs])
    joules = np.array([run["power"].sum() for run in runs])
    assert np.mean((low <= joules) & (joules <= high)) == pytest.approx(0.8, abs=0.12)
    longer = model.energy_interval(runs[0].assign(duration=2.0), 0.8)
    assert longer == pytest.approx((2 * low[0], 2 * high[0]))


def test_strange_rows_are_flagged_and_get_wider_intervals(model, unseen):
    usual, strange = model.estimate(unseen), model.estimate(unseen.assign(jitter=2000))
    assert usual.unfamiliar.mean() < 0.02
    assert strange.unfamiliar.all()
    assert np.median((strange.high - strange.low) / (usual.high - usual.low)) > 2


def test_a_missing_value_gives_no_estimate_rather_than_zero(model, unseen):
    rows = unseen[:3].assign(cpu=[0.2, np.nan, np.inf])
    estimate = model.estimate(rows)
    assert np.isnan(estimate[:3]).tolist() == [[False, True, True]] * 3
    assert estimate.unfamiliar[1:].all()
    assert np.isnan(model.energy_interval(rows)).all()
    assert model.estimate(rows[:0]).watts.shape == (0,)


def test_too_few_iterations_are_said(make_trace, caplog):
    conformal._warn_once.cache_clear()
    trace = make_trace(iterations=2)
    for rows, said in ((trace, "6 of the 9 needed"), (trace[:6], "0 of the 9 needed")):
        model = lucretius.train(rows)
        low, high = model.energy_interval(trace)
        assert low < trace["power"].sum() < high
        assert caplog.messages[-1].startswith("The intervals are rough")
        assert said in caplog.messages[-1]
        with pytest.raises(LucretiusError, match=said):  # as a model of format 1 is
            replace(model, extrapolation=None).energy_interval(trace)


@pytest.mark.parametrize("level", [0, 1, 90, float("nan")])
def test_a_level_must_be_a_fraction(model, unseen, level):
    with pytest.raises(LucretiusError, match="out of range"):
        model.predict_interval(unseen, level)
