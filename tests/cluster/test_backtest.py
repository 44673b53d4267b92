import numpy as np
import pandas as pd
import pytest

from lucretius.cluster.backtest import backtest, threshold_rule
from lucretius.cluster.optimiser import Solver
from lucretius.cluster.planning import Cluster
from lucretius.traces.provenance import Provenance


def run(fleet, demand, windows=100):
    cluster = Cluster(fleet, pd.Series(demand, dtype=float), np.ones(3, bool), Provenance())
    return backtest(cluster, windows, 0.95, Solver(gap=0))


def test_a_step_in_demand_worked_by_hand(make_fleet):
    past = run(make_fleet(switch_cost=1), [5] * 8 + [12])
    plan, all_on, foresight = (past.records[name] for name in ("plan", "all_on", "foresight"))
    assert all_on.watt_hours == pytest.approx(3 * (180 + 50) + 180 + 120)
    assert plan.watt_hours == pytest.approx(3 * (50 + 50) + 50 + 95 + 2)
    assert foresight.watt_hours == pytest.approx(3 * (50 + 50) + 110 + 120 + 3)
    assert past.energy_saved("plan") == pytest.approx(1 - 447 / 990)
    assert plan.outcome.unserved == pytest.approx([0, 0, 0, 2.5])  # it could not see the step
    assert (plan.violation_share, foresight.violation_share) == (0.25, 0)


def test_the_rule_is_compared_at_no_more_violations(make_fleet):
    past = run(make_fleet(), 10 + 7 * np.sin(np.arange(60) * np.pi / 12), windows=24)
    assert len(past.windows) == 24
    assert past.records["threshold"].violation_share <= past.records["plan"].violation_share
    assert 0 < past.energy_saved("threshold") < past.energy_saved("plan")


def test_the_rule_takes_efficient_nodes_first_and_keeps_those_that_must_run(make_fleet):
    demand = np.array([1, 9, 99])
    running = threshold_rule(make_fleet((70, 50, 60)), demand, 0.5)
    assert running.tolist() == [[0, 1, 0], [0, 1, 1], [1, 1, 1]]
    pinned = make_fleet((70, 50, 60), always_on=np.array([1, 0, 0], bool))
    assert threshold_rule(pinned, demand, 0.5).tolist() == [[1, 0, 0], [1, 1, 0], [1, 1, 1]]


def test_unknown_windows_are_skipped(make_fleet):
    assert list(run(make_fleet(), [5] * 6 + [np.nan, 5]).windows.index) == [5, 7]
    assert run(make_fleet(), [5] * 5) is None
    assert run(make_fleet(), [5] * 9, windows=0) is None
