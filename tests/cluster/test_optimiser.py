from itertools import combinations, product

import numpy as np
import pytest

from lucretius.cluster.curves import KNOTS, MAX_LOAD, Response
from lucretius.cluster.optimiser import Solver, optimise
from lucretius.cluster.spec import Sla

EXACT = Solver(gap=0)


def response_time(fleet, on, loads, demand):
    delays = KNOTS * (fleet.response.fixed + fleet.response.service / (1 - KNOTS))
    if fleet.sla.queue == "cluster":
        loads = np.full_like(loads, demand / fleet.capacity[on].sum())
    return np.interp(loads, KNOTS, delays) @ fleet.capacity[on] / demand


def equation_2(fleet, on, loads, demand, before):
    """For the nodes numbered in `on`, with a row of `loads` per candidate."""
    watts = sum(
        fleet.weight[node] * np.interp(loads[:, column], KNOTS, fleet.watts[node])
        for column, node in enumerate(on)
    )
    late = np.maximum(response_time(fleet, on, loads, demand) - fleet.sla.response_seconds, 0)
    switches = len(set(on) ^ set(np.flatnonzero(before)))
    hours = fleet.window_seconds / 3600
    return watts * hours + fleet.sla.penalty * late + fleet.switch_cost * switches


def corners(fleet, on, demand):
    """Every split that can be best: one node between knots, or two with the SLA just met."""
    size = fleet.capacity[on]
    for free in range(len(on)):
        others = np.array(list(product(KNOTS, repeat=len(on) - 1)))
        rest = (demand - others @ np.delete(size, free)) / size[free]
        yield np.insert(others, free, rest, axis=1)[(rest >= 0) & (rest <= MAX_LOAD)]
    for pair in combinations(range(len(on)), 2):
        for others in product(KNOTS, repeat=len(on) - 2):
            (a, b), rest = size[list(pair)], demand - np.dot(others, np.delete(size, pair))
            first = np.sort(np.r_[KNOTS, (rest - b * KNOTS) / a])
            line = np.zeros((len(first), len(on)))
            line[:, pair] = np.c_[first, (rest - a * first) / b]
            line[:, np.delete(range(len(on)), pair)] = others
            line = line[((line > -1e-12) & (line < MAX_LOAD + 1e-12)).all(axis=1)]
            late = response_time(fleet, on, line, demand) - fleet.sla.response_seconds
            for k in np.flatnonzero(late[:-1] * late[1:] < 0):
                yield [line[k] + (line[k + 1] - line[k]) * late[k] / (late[k] - late[k + 1])]


def brute_force(fleet, demand, before):
    nodes, costs = range(len(fleet.names)), []
    for count in range(fleet.min_running, len(nodes) + 1):
        for on in map(list, combinations(nodes, count)):
            if set(np.flatnonzero(fleet.always_on)) <= set(on):
                loads = np.vstack(list(corners(fleet, on, demand)))
                costs.extend(equation_2(fleet, on, loads, demand, before))
    return min(costs)


@pytest.mark.parametrize("seed", range(40))
def test_the_plan_equals_a_brute_force_search(make_fleet, seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(1, 5)
    rises = rng.exponential(12, (count, len(KNOTS)))  # neither convex nor concave
    fleet = make_fleet(
        range(count),
        watts=rng.uniform(10, 100, (count, 1)) + rises.cumsum(axis=1),
        capacity=rng.uniform(4, 40, count),
        weight=rng.uniform(0.5, 2, count),
        always_on=rng.random(count) < 0.2,
        response=Response(0.05, rng.uniform(0, 0.03)),
        sla=Sla(
            response_seconds=rng.uniform(0.09, 0.3),
            penalty=10 ** rng.uniform(1, 5),
            queue=["node", "cluster"][seed % 2],
        ),
        window_seconds=rng.uniform(600, 7200),
        switch_cost=rng.choice([0, 30]),
        min_running=rng.integers(1, min(count, 2) + 1),
    )
    demand, before = rng.uniform(0.05, 0.8) * fleet.capacity.sum(), rng.random(count) < 0.5
    choice = optimise(fleet, demand, before, EXACT)
    on = np.flatnonzero(choice.running)
    outcome = fleet.serve(choice.running, choice.shares, np.array([demand]))
    loads, best = outcome.loads[:, on], brute_force(fleet, demand, before)
    assert loads @ fleet.capacity[on] == pytest.approx(demand)
    assert outcome.response == pytest.approx(response_time(fleet, on, loads, demand))
    assert equation_2(fleet, on, loads, demand, before) == pytest.approx(best, rel=1e-5)
    assert choice.cost == pytest.approx(best, rel=1e-5)


@pytest.mark.parametrize(
    ("demand", "changes", "running"),
    [
        (0, {}, [1, 0, 0]),
        (7.5, {}, [1, 0, 0]),
        (8, {}, [1, 1, 0]),
        (8, {"sla": Sla(response_seconds=0.2, penalty=100)}, [1, 0, 0]),
        (5, {"min_running": 2}, [1, 1, 0]),
        (5, {"always_on": np.array([0, 0, 1], bool)}, [0, 0, 1]),
        (5, {"weight": np.array([2, 1, 1])}, [0, 1, 0]),
        (5, {"switch_cost": 65}, [1, 1, 0]),
    ],
)
def test_cases_worked_by_hand(make_fleet, demand, changes, running):
    choice = optimise(make_fleet(**changes), demand, np.ones(3, bool), EXACT)
    assert choice.running.tolist() == running


def test_demand_beyond_capacity_is_reported(make_fleet):
    fleet = make_fleet()
    choice = optimise(fleet, 40, np.zeros(3, bool), EXACT)
    outcome = fleet.serve(choice.running, choice.shares, np.array([40.0]))
    assert outcome.unserved == pytest.approx([40 - 30 * MAX_LOAD])
    assert outcome.violated.all()


def test_load_spills_from_a_full_node_to_others_that_run(make_fleet):
    outcome = make_fleet().serve(np.array([1, 1, 0], bool), np.array([1, 0, 0]), np.array([12.0]))
    assert outcome.loads[0] == pytest.approx([0.95, 0.25, 0])
    assert outcome.watts[0] == pytest.approx([145, 85, 0])
    assert not outcome.unserved.any()
