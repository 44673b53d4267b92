"""What `train` and `transfer` record of their rows."""

import numpy as np
import pytest

import lucretius
from lucretius.models.families.xgb import Xgb


def test_a_model_knows_its_seconds_per_row_if_the_rows_say(make_trace):
    trace = make_trace(iterations=2)
    untimed = trace.drop(columns="timestamp")
    frames = trace.assign(timestamp=trace["timestamp"] / 2), untimed.assign(duration=10), untimed
    assert [lucretius.train(frame, "linear").interval for frame in frames] == [0.5, 10, None]


def test_a_model_keeps_the_name_of_its_own_machine(make_trace):
    old, new = make_trace(iterations=2), make_trace(iterations=2, seed=1)
    old.attrs["machine"] = new.attrs["machine"] = "the-file"
    teacher = lucretius.train(old[:20], "linear")
    assert teacher.provenance.machine == "the-file"
    assert lucretius.transfer(teacher, new.assign(machine="b"), "linear").provenance.machine == "b"


def test_an_estimator_with_a_bad_setting_or_seed_is_refused(make_trace):
    with pytest.raises(lucretius.LucretiusError, match="cannot take trees=-1"):
        lucretius.train(make_trace(), Xgb(trees=-1))
    with pytest.raises(lucretius.LucretiusError, match="cannot take seed=-1"):
        lucretius.train(make_trace(), seed=-1)


def test_errors_are_those_of_iterations_that_the_model_did_not_see(make_trace):
    """Each iteration is off by an amount that no feature tells, so no model can be right."""

    def unsteady(seed):
        trace = make_trace(workloads=6, iterations=4, seed=seed)
        return trace.assign(
            power=trace["power"] * np.random.default_rng(seed).normal(1, 0.1, 24).repeat(6)
        )

    model, unseen = lucretius.train(unsteady(0), "linear"), unsteady(1)
    sums = unseen.assign(watts=model.predict(unseen)).groupby(["workload", "iteration"]).sum()
    true = (sums["watts"] / sums["power"] - 1).abs().mean()
    assert np.mean(list(model.errors.values())) == pytest.approx(true, rel=0.5)
