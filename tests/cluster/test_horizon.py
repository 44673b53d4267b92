from itertools import product

import numpy as np
import pandas as pd
import pytest

from lucretius.cluster.curves import KNOTS
from lucretius.cluster.horizon import Planner
from lucretius.cluster.outlook import Outlook, forecast_outlooks, true_outlooks
from lucretius.cluster.spec import Sla
from lucretius.cluster.state import State


def followed(fleet, demand):
    """Which nodes are on in each window, for a planner that knows the demand."""
    outlooks, planner = true_outlooks(fleet, pd.Series(demand, dtype=float)), Planner(fleet)
    states = [State.settled(np.ones(len(fleet.names), bool))]
    for window in range(len(demand)):
        states.append(planner.choose(states[-1].a_window_later(), outlooks(window)))
    return np.array([state.on for state in states[1:]])


@pytest.mark.parametrize(
    ("demand", "changes", "running"),
    [
        (0, {}, [1, 0, 0]),
        (7.5, {}, [1, 0, 0]),
        (8, {}, [1, 1, 0]),
        (40, {"sla": Sla(response_seconds=0.2, penalty=0)}, [1, 1, 1]),
        (8, {"sla": Sla(response_seconds=0.2, penalty=100)}, [1, 0, 0]),
        (5, {"min_running": 2}, [1, 1, 0]),
        (5, {"always_on": np.array([0, 0, 1], bool)}, [0, 0, 1]),
        (5, {"weight": np.array([2, 1, 1])}, [0, 1, 0]),
        (5, {"standby": np.array([0, 0, 69])}, [0, 0, 1]),
        (5, {"switch_cost": 1e5}, [1, 1, 1]),
        (5, {"switch_cost": 10, "window_seconds": 60}, [1, 0, 0]),  # a minute saves only 1 Wh
    ],
)
def test_cases_worked_by_hand(make_fleet, demand, changes, running):
    assert followed(make_fleet(**changes), [demand])[0].tolist() == running


@pytest.mark.parametrize(
    ("changes", "count"),
    [
        ({}, [2, 1, 1, 2, 2]),
        ({"switch_cost": 61}, [2, 2, 2, 2, 2]),  # two hours off save 120 Wh
        ({"min_off_seconds": 3 * 3600}, [2, 2, 2, 2, 2]),
        ({"startup_seconds": 3600}, [2, 1, 2, 2, 2]),
    ],
)
def test_a_lull_is_used_only_if_it_is_long_enough(make_fleet, changes, count):
    assert followed(make_fleet((60, 60), **changes), [12, 5, 5, 12, 12]).sum(1).tolist() == count


@pytest.mark.parametrize("seed", range(12))
def test_the_first_step_is_that_of_the_cheapest_of_all_paths(make_fleet, seed):
    rng = np.random.default_rng(seed)
    fleet = make_fleet(
        watts=rng.uniform(10, 100, (3, 1)) + rng.exponential(9, (3, len(KNOTS))).cumsum(axis=1),
        capacity=rng.uniform(8, 20, 3),
        standby=rng.uniform(0, 9, 3),
        switch_cost=rng.uniform(0, 60),
        startup_seconds=600,
    )
    demand, now = rng.uniform(0.05, 0.7, 4) * fleet.capacity.sum(), rng.random(3) < 0.6
    sets = np.array(list(product([False, True], repeat=3))[1:])
    paths = sets[np.array(list(product(range(7), repeat=4)))]
    cost, before = 0, now
    for on, work in zip(paths.swapaxes(0, 1), demand, strict=True):
        outcome = fleet.serve(on, fleet.even_shares(on), np.full(len(on), work))
        cost += outcome.watts.sum(axis=1) + 1e5 * np.maximum(outcome.response - 0.2, 0)
        cost += fleet.switch_cost * (on != before).sum(axis=1)
        cost += (on & ~before) @ (fleet.watts[:, 0] - fleet.standby) / 6
        before = on
    outlook = Outlook(np.arange(5), demand[:, None], demand[:, None])
    chosen = Planner(fleet).choose(State.settled(now), outlook)
    assert chosen.on.tolist() == paths[cost.argmin(), 0].tolist()


def test_a_large_fleet_keeps_its_best_nodes(make_fleet):
    idle = np.random.default_rng(0).permutation(200) + 50
    on = followed(make_fleet(idle, switch_cost=1), [299, 299, 749, 749])
    assert on[1].tolist() == (idle < 90).tolist()
    assert on[3].tolist() == (idle < 150).tolist()


def test_an_outlook_knows_only_the_past(make_fleet):
    fleet = make_fleet(window_seconds=1800, startup_seconds=3600)
    demand = pd.Series(np.random.default_rng(0).uniform(5, 15, 150))
    whole, cut = (forecast_outlooks(fleet, part, 0.9)(120) for part in (demand, demand[:120]))
    assert whole.cover == pytest.approx(cut.cover)
    assert whole.demand == pytest.approx(cut.demand)
