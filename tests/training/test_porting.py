from dataclasses import replace

import numpy as np
import pytest

import lucretius
from lucretius.errors import LucretiusError
from lucretius.models import families
from lucretius.traces.replay import Recording, Replay
from lucretius.training.porting import port

QUICK = {"student": "linear", "teacher_family": "linear", "baselines": False, "warmup": 0}


@pytest.fixture(scope="module")
def old(make_trace):
    return make_trace()


@pytest.fixture(scope="module")
def new(make_trace):
    return make_trace(idle=90, gain=1.6, seed=1)


@pytest.fixture(scope="module")
def teacher(old):
    return lucretius.train(old, "linear")


def test_frames_and_files_give_the_same_port_and_nothing_is_written(
    old, new, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    old.to_parquet("old.parquet")
    new.to_parquet("new.parquet")
    stages = []
    framed = port(old, new, **QUICK, progress=lambda stage, detail: stages.append(stage))
    filed = port("old.parquet", tmp_path / "new.parquet", **QUICK)

    assert framed.metrics["energy_error_median"] < 0.04
    assert framed.metrics["naive_energy_error_median"] > 0.4
    np.testing.assert_array_equal(framed.model.predict(new), filed.model.predict(new))
    assert stages[0] == "teacher"
    assert "port" in stages
    assert len(list(tmp_path.iterdir())) == 2


def test_the_source_may_be_a_model_its_folder_or_nothing(teacher, new, tmp_path):
    teacher.save(tmp_path / "model")
    given, saved = (port(source, new, **QUICK) for source in (teacher, tmp_path / "model"))
    alone = port(None, new, student=families.make("linear"))

    assert given.model.teacher is teacher
    assert given.metrics["mae_watts"] == saved.metrics["mae_watts"]
    assert alone.model.teacher is alone.metrics["speedup"] is None


def test_either_side_may_run_iterations_on_demand(old, new):
    source, destination = (Replay(Recording.of(trace, 0), 0) for trace in (old, new))
    result = port(source, destination, **QUICK, max_iter=4, live_holdout=2)
    collected = result.trace.groupby("workload")["iteration"].nunique()

    assert (collected == result.workloads["iterations"] + 2).all()
    assert len(result.held_out) == 3 * 2 * 6
    assert result.metrics["energy_error_median"] < 0.04


def test_a_full_chain_of_teachers_is_refused_before_anything_is_collected(teacher):
    class Untouched:
        workloads = ("w0",)

        def run_iteration(self, workload):
            pytest.fail("an iteration was collected")

    chain = teacher
    for _ in range(15):
        chain = replace(teacher, teacher=chain)

    with pytest.raises(LucretiusError, match="chain of 16"):
        port(chain, Untouched())


@pytest.mark.parametrize(
    "wrong", [{"band": 2}, {"holdout": 0}, {"max_iter": 0}, {"budget": -1}, {"stopping": "never"}]
)
def test_a_wrong_keyword_is_named(old, new, wrong):
    with pytest.raises(LucretiusError, match=next(iter(wrong))):
        port(old, new, **wrong)
