import numpy as np
import pytest

from lucretius import read_trace
from lucretius.traces.table import feature_names, training_rows

NOISE = np.random.default_rng(0).normal(1, 0.01, 216)
LEAKS = {
    "copy": lambda t: t["power"],
    "psu_input": lambda t: t["power"] * 1.1 * NOISE,
    "milli": lambda t: (t["power"] * 1000).round(),
    "per_row": lambda t: t["power"] * t["duration"],
    "counter": lambda t: 5e6 + (t["power"] * t["duration"]).cumsum(),
    "counter_at_start": lambda t: (t["power"] * t["duration"]).cumsum().shift(fill_value=0),
    "wrapping": lambda t: (t["power"] * t["duration"] * 1e6).cumsum() % 8e9,
    "dram_power": lambda t: 3 * NOISE,
    "PackageEnergy": lambda t: NOISE,
    "Inlet (W)": lambda t: NOISE,
}
HONEST = {
    "exact_predictor": lambda t: (t["power"] - 40) / 60,
    "percent": lambda t: t["power"] - 30,
    "proportional_share": lambda t: t["power"] / 100,
    "total_instructions": lambda t: (t["cpu"] * 1e9).cumsum(),
    "uptime": lambda t: t["timestamp"] * 100,
    "steady": lambda t: 80.0,
    "power_cap": lambda t: 150 + t["iteration"],
    "powerups": lambda t: NOISE,
}


@pytest.fixture
def trace(make_trace):
    return make_trace().assign(duration=np.tile([2.0, 2.5], 108))


@pytest.mark.parametrize("name", LEAKS)
def test_the_target_in_disguise_is_left_out(trace, name, caplog):
    shuffled = trace.assign(**{name: LEAKS[name]}).sample(frac=1, random_state=0)
    assert feature_names(training_rows(shuffled)) == ["cpu", "disk", "jitter"]
    assert f"Left out the column {name} " in caplog.text


def test_honest_features_stay(trace):
    assert set(HONEST) < set(feature_names(training_rows(trace.assign(**HONEST))))


def test_steady_power_beside_a_steady_feature(trace):
    idle = trace.assign(power=100 * NOISE, cpu_idle=99 * NOISE[::-1])
    assert "cpu_idle" in training_rows(idle)


def test_reading_leaves_them_out_too(trace, tmp_path):
    trace.assign(**LEAKS).to_csv(tmp_path / "t.csv", index=False)
    assert feature_names(read_trace(tmp_path / "t.csv")) == ["cpu", "disk", "jitter"]
