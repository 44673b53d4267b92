import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from lucretius import LucretiusError
from lucretius.traces.table import training_rows


def two(trace, column, names, later):
    other = trace.assign(power=300.0, timestamp=trace["timestamp"] + later)
    return pd.concat([trace.assign(**{column: names[0]}), other.assign(**{column: names[1]})])


@pytest.mark.parametrize(
    ("column", "names", "later"),
    [
        ("meter", ["rapl", "ipmi"], 0),
        ("Outlet", ["A 1", "B 2"], 0.5),
        ("index", [0, 1], 0.1),
        ("x", ["a", "b"], 0),
    ],
)
def test_two_meters_need_a_choice(machine, read_files, remedy, column, names, later):
    one = machine(40)
    both = two(one, column, names, later)
    for files in ([both], [one.drop(columns="power"), both.drop(columns="cpu_usage")]):
        with pytest.raises(LucretiusError, match=f"column {column}.* 2 meters") as refusal:
            read_files(*files)
        watts = read_files(*files, **remedy(refusal.value))["power"]
        assert watts.mean() == pytest.approx(one["power"].mean(), rel=0.01)
    with pytest.raises(LucretiusError, match="Keep the rows of one"):
        training_rows(both)


def test_two_supplies_add_up(machine, read_files):
    rows = machine(40).drop(columns="power")
    log = two(rows[["timestamp"]].assign(power=50), "psu", ["PS 1", "PS 2"], 0.3)
    assert_allclose(read_files(rows, log, meter="PS_1+PS_2")["power"][2:], 350)
    with pytest.raises(LucretiusError, match="none called PS3"):
        read_files(rows, log, meter="PS3")


def test_labels_that_are_no_meters(machine):
    rng = np.random.default_rng(0)
    labels = {"name": np.repeat(["h2", "fop"], 100), "gpu": rng.integers(0, 3, 200)}
    assert len(training_rows(machine().assign(**labels, kind=["get", "put"] * 100))) == 200
