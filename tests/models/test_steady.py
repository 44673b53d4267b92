"""A feature that barely moved in training cannot move an estimate. The watts are simulated."""

import numpy as np
import pandas as pd
import pytest

import lucretius
from tests.models.support import FAMILIES

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def rising_load(drift, memory=0.13, seed=0, count=200):
    """The memory in use creeps up by the share `drift`, and tracks power better than CPU use."""
    rng, load = np.random.default_rng(seed), np.linspace(0.02, 1, count)
    return pd.DataFrame(
        {
            "workload": np.arange(count) * 5 // count,
            "iteration": np.arange(count) // 5,
            "cpu_usage": rng.normal(load, 0.02).clip(0, 1),
            "memory_usage": memory * (1 + drift * load**0.7),
            "power": 40 * (1 + 2 * load**0.7) * rng.normal(1, 0.02, count),
        }
    )


def assert_right_with_other_memory(model):
    for memory in (0.10, 0.14, 0.4):
        later = rising_load(0, memory, seed=1)
        assert np.mean(np.abs(model.predict(later) / later["power"] - 1)) < 0.07


@pytest.mark.parametrize("name", FAMILIES)
def test_memory_that_crept_up_with_the_load_is_not_taken_for_its_cause(name):
    assert_right_with_other_memory(lucretius.train(rising_load(0.02), name))


@pytest.mark.parametrize("drift", [1e-5, 0.15])
def test_nor_is_it_in_a_port_that_was_saved(drift, tmp_path):
    teacher = lucretius.train(rising_load(drift, 0.3, seed=2), "xgb")
    lucretius.transfer(teacher, rising_load(drift), "xgb").save(tmp_path / "model")
    model = lucretius.load(tmp_path / "model")
    assert model.features == ("cpu_usage", "memory_usage")
    assert_right_with_other_memory(model)


def test_a_steady_feature_is_kept_where_nothing_else_explains_power():
    rows = rising_load(0.02).assign(cpu_usage=np.random.default_rng(3).random(200))
    assert max(lucretius.train(rows, "linear").errors.values()) < 0.03


def test_a_model_that_saw_only_full_load_knows_that_rest_is_new():
    rng = np.random.default_rng(0)
    rows = rising_load(0).assign(cpu_usage=rng.normal(0.99, 0.001, 200), work=rng.random(200))
    model = lucretius.train(rows.assign(power=100 + 20 * rows["work"]), "xgb")
    assert model.unfamiliar(rows.assign(cpu_usage=0.9)).all()
