import numpy as np
import pandas as pd
import pytest

from lucretius import LucretiusError, train
from lucretius.cluster.curves import KNOTS, Response, power_curve


def rows(low, high, disk_per_cpu):
    rng = np.random.default_rng(0)
    cpu = rng.uniform(low, high, 2000)
    return pd.DataFrame({"cpu": cpu, "disk": disk_per_cpu * cpu * rng.uniform(0.8, 1.2, 2000)})


@pytest.fixture(scope="module")
def model():
    lessons = rows(0, 1, 0).assign(disk=np.random.default_rng(1).uniform(0, 100, 2000))
    return train(lessons.eval("power = 40 + 90 * cpu ** 3 + 0.3 * disk"), "xgb")


@pytest.mark.parametrize("disk_per_cpu", [0, 80])
@pytest.mark.parametrize("seen", [(0, 1), (0.1, 0.4)])
def test_the_curve_follows_the_model_along_the_node_s_own_mix(model, disk_per_cpu, seen):
    history = rows(*seen, disk_per_cpu)
    expected = 40 + 90 * KNOTS**3 + 0.3 * disk_per_cpu * KNOTS
    assert power_curve(model, history, history["cpu"].to_numpy()) == pytest.approx(expected, 0.04)


def test_a_load_that_never_changes(model):
    with pytest.raises(LucretiusError, match="never changes"):
        power_curve(model, rows(0.2, 0.2, 0), np.full(2000, 0.2))


def test_response_time_is_that_of_a_queue():
    assert Response(0.05).at(np.array([0.5, 0.9])) == pytest.approx([0.1, 0.5])
    loads = np.linspace(0, 0.95, 200)
    slowness = Response(0.05).at(loads) / (0.05 / (1 - loads))
    assert 1 - 1e-9 <= slowness.min() < slowness.max() < 1.14


def test_response_time_is_fitted():
    rng = np.random.default_rng(0)
    loads = rng.uniform(0, 0.9, 5000)
    fitted = Response.fit(loads, (0.03 + 0.02 / (1 - loads)) * rng.gamma(10, 0.1, 5000))
    assert (fitted.fixed, fitted.service) == pytest.approx((0.03, 0.02), rel=0.05)
