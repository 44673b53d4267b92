from itertools import groupby

import numpy as np
import pandas as pd
import pytest

from lucretius.cluster.backtest import backtest
from lucretius.cluster.example import daily_load
from lucretius.cluster.rule import ThresholdRule, follow, tune


def run(fleet, demand, windows=100):
    return backtest(fleet, pd.Series(demand, dtype=float), windows, 0.95)


def ruled(fleet, rule, demand):
    states = follow(fleet, [rule], pd.Series(demand, dtype=float), np.arange(1, len(demand) + 1))
    return [state.on[0].tolist() for state in states]


def test_a_step_in_demand_worked_by_hand(make_fleet):
    fleet = make_fleet(switch_cost=1, standby=2.0, startup_seconds=360)
    past = run(fleet, [5] * 8 + [12])
    plan, all_on, foresight = (past.records[name] for name in ("plan", "all_on", "foresight"))
    assert all_on.watt_hours(fleet) == pytest.approx(3 * (180 + 50) + 180 + 120)
    assert plan.watt_hours(fleet) == pytest.approx(3 * (50 + 50) + 50 + 95 + 2 + 8 * 2)
    assert foresight.watt_hours(fleet) == pytest.approx(300 + 110 + 120 + 3 + 7 * 2 + 5.8)
    assert past.energy_saved("plan", fleet) == pytest.approx(1 - 463 / 990)
    assert plan.outcome.unserved == pytest.approx([0, 0, 0, 2.5])  # it could not see the step
    assert (plan.violation_share, foresight.violation_share) == (0.25, 0)


def test_the_rule_is_compared_at_no_more_violations(make_fleet):
    fleet = make_fleet()
    past = run(fleet, 10 + 7 * np.sin(np.arange(60) * np.pi / 12), windows=24)
    assert len(past.windows) == 24
    assert past.records["threshold"].violation_share <= past.records["plan"].violation_share
    assert 0 < past.energy_saved("threshold", fleet) < past.energy_saved("plan", fleet)


def test_one_rule_is_tuned_without_the_windows_that_it_is_scored_on(make_fleet):
    wave = 10 + 7 * np.sin(np.arange(48) * np.pi / 12)
    endings = wave[:12], np.full(12, 2)
    busy, quiet = (run(make_fleet(), np.r_[wave, ending], 12).rules for ending in endings)
    assert busy["tuned_before"] == quiet["tuned_before"]
    assert busy["threshold"] != quiet["threshold"]


@pytest.mark.parametrize("window", [60, 300])
def test_short_windows_save_about_as_much_as_foresight(make_fleet, window):
    fleet = make_fleet(window_seconds=window, switch_cost=10)
    demand = 30 * daily_load(np.arange(700.0) * window, np.random.default_rng(0))
    past = run(fleet, demand, 100)
    assert past.energy_saved("plan", fleet) > 0.9 * past.energy_saved("foresight", fleet) > 0.1


@pytest.mark.parametrize("count", [4, 12])
def test_every_policy_keeps_the_limits(make_fleet, count):
    limits = {"startup_seconds": 600, "min_on_seconds": 900, "min_off_seconds": 1200}
    pinned = np.arange(count) == count - 1
    idle = 50 + 5 * np.arange(count)
    fleet = make_fleet(idle, window_seconds=300, min_running=2, always_on=pinned, **limits)
    demand = count * (3 + 2.5 * np.sin(np.arange(160) / 5))
    for policy, record in run(fleet, demand, 60).records.items():
        assert record.switches > 4 or policy in ("all_on", "tuned_before")
        assert record.serving[:, -1].all()
        assert record.serving.sum(axis=1).min() >= 2
        for states in (record.on.astype(int) + record.serving).T:
            for state, run_of in [(s, list(same)) for s, same in groupby(states)][1:-1]:
                assert {0: 4, 1: 2, 2: 3}[state] <= len(run_of)  # off, starting and serving
            assert (np.diff(states) < 2).all()


def test_the_rule_takes_efficient_nodes_first_and_keeps_those_that_must_run(make_fleet):
    demand = [1, 9, 99, 1, 1, 0]
    fleet = make_fleet((70, 50, 60))
    assert ruled(fleet, ThresholdRule(0.5), demand)[:4] == [
        [0, 1, 0],
        [0, 1, 1],
        [1, 1, 1],
        [0, 1, 0],
    ]
    assert ruled(fleet, ThresholdRule(0.5, windows=2), demand)[3:5] == [[1, 1, 1], [0, 1, 0]]
    pinned = make_fleet((70, 50, 60), always_on=np.array([1, 0, 0], bool))
    assert ruled(pinned, ThresholdRule(0.5), demand)[:3] == [[1, 0, 0], [1, 1, 0], [1, 1, 1]]


def test_tuning_slows_a_rule_that_would_flap(make_fleet):
    fleet, demand = make_fleet(window_seconds=60, switch_cost=10), pd.Series([4.0, 12] * 30)
    assert tune(fleet, demand, np.arange(10, 60), violations=0).windows > 1


def test_unknown_windows_are_skipped(make_fleet):
    assert list(run(make_fleet(), [5] * 6 + [np.nan, 5]).windows.index) == [5, 7]
    assert run(make_fleet(), [5] * 5) is None
    assert run(make_fleet(), [5] * 9, windows=0) is None
