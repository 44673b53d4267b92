import numpy as np
import pandas as pd
import pytest

from lucretius import LucretiusError, train
from lucretius.cluster.curves import KNOTS, Response, at_load, power_curve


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
    assert power_curve(model, history, history["cpu"].to_numpy()).watts == pytest.approx(
        expected, 0.04
    )


@pytest.mark.parametrize("family", ["linear", "xgb"])
def test_outside_its_data_a_model_is_flagged_widened_and_taken_at_its_worst(family):
    def truth(load):
        return 100 + 150 * load**0.6

    light = rows(0.02, 0.3, 0)[["cpu"]]
    noise = np.random.default_rng(0).normal(0, 1, len(light))
    model = train(light.assign(power=truth(light["cpu"]) + noise), family)
    curve = power_curve(model, light, light["cpu"].to_numpy())
    inside, outside = (KNOTS > 0) & (KNOTS < 0.3), KNOTS > 0.4
    assert curve.unfamiliar[outside].all()
    assert not curve.unfamiliar[inside].any()
    assert ((curve.low < truth(KNOTS)) & (truth(KNOTS) < curve.high))[outside].all()
    assert curve.cautious[outside] == pytest.approx(curve.high[outside])
    assert curve.cautious[inside] == pytest.approx(curve.watts[inside])


def test_curves_are_read_as_numpy_would():
    rng = np.random.default_rng(0)
    curves, loads = rng.random((3, len(KNOTS))), rng.uniform(-0.1, 1.1, (50, 3))
    expected = [np.interp(at, KNOTS, curve) for at, curve in zip(loads.T, curves, strict=True)]
    assert pytest.approx(np.array(expected)) == at_load(curves, loads).T


@pytest.mark.parametrize("seconds", [0.07, 0.13, 0.2, 0.9])
def test_the_highest_load_just_meets_the_sla(seconds):
    response = Response(0.05, 0.01)
    assert response.at(np.array(response.highest_load(seconds))) == pytest.approx(seconds)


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
