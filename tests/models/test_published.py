import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xgboost

import lucretius
from lucretius.errors import LucretiusError
from lucretius.models.published import is_published, load_published
from lucretius.traces.events import EVENTS, column_of, probe_of

ARTIFACT = Path(os.environ.get("LUCRETIUS_SAMPLES", "absent"), "artifact")


def events(names, seed=0):
    """Counts as the authors hold them: -1 where an event did not fire."""
    rng = np.random.default_rng(seed)
    counts = np.floor(10 ** rng.uniform(0, 4, (300, len(names))))
    return pd.DataFrame(np.where(rng.random(counts.shape) < 0.4, -1, counts), columns=names)


def ours(theirs):
    return theirs.clip(lower=0).rename(columns=column_of)


def by_xgboost(file, rows):
    booster = xgboost.Booster(model_file=file)
    return booster.inplace_predict(rows[booster.feature_names])


@pytest.fixture
def artifact(tmp_path):
    rows = events(["gc", "vmops", "Throw"])
    power = 60 + 30 * (rows.gc > 0) + np.log(rows.vmops + 2)
    for name, target in {
        "machine-A/model.json": power,
        "students/machine-a-to-machine-b.json": -0.5 * power,
    }.items():
        (tmp_path / name).parent.mkdir()
        # The exact method splits midway between -1 and 1, where our 0 would go the wrong way.
        params = {"tree_method": "exact", "nthread": 1}
        xgboost.train(params, xgboost.DMatrix(rows, target), 15).save_model(tmp_path / name)
    ratios = "benchmark,mean,std\nfop,0.012,\nNA,0.02,0.001\nh2,100000,\n"
    (tmp_path / "machine-A/ratios.csv").write_text(ratios)
    return tmp_path


def test_a_folder_predicts_what_xgboost_does_and_gives_its_ratios_as_errors(artifact):
    rows = events(["Throw", "gc", "vmops"], seed=1)
    expected = by_xgboost(artifact / "machine-A/model.json", rows)
    model = load_published(artifact / "machine-A")

    assert np.abs(by_xgboost(artifact / "machine-A/model.json", rows.clip(0)) - expected).max() > 20
    np.testing.assert_array_equal(model.predict(ours(rows)), expected)
    np.testing.assert_array_equal(model.predict(rows.rename(columns=column_of)), expected)
    assert model.errors == {"fop": 0.012, "NA": 0.02}
    assert (model.provenance.machine, model.provenance.simulated) == ("muA", False)


def test_a_student_is_subtracted_from_its_teacher(artifact):
    rows, file = events(["gc", "vmops", "Throw"]), artifact / "students/machine-a-to-machine-b.json"
    expected = by_xgboost(artifact / "machine-A/model.json", rows) - by_xgboost(file, rows)
    shutil.copytree(artifact / "machine-A", artifact / "port/teacher")
    shutil.copy(file, artifact / "port/model.json")

    for path in (file, artifact / "port"):
        np.testing.assert_allclose(load_published(path).predict(ours(rows)), expected, rtol=1e-6)
    assert load_published(file).provenance.machine == "muB"


def test_it_teaches_and_is_saved_in_our_format(artifact):
    teacher = load_published(artifact / "students/machine-a-to-machine-b.json")
    trace = ours(events(["gc", "vmops", "Throw"], seed=2))
    trace["power"] = teacher.predict(trace) - 20
    lucretius.transfer(teacher, trace, student="linear").save(artifact / "ours")

    assert is_published(artifact / "machine-A")
    assert not is_published(artifact / "ours")
    np.testing.assert_allclose(lucretius.load(artifact / "ours").predict(trace), trace["power"])


def test_a_student_without_its_teacher_is_refused(artifact):
    file = artifact / "students/machine-a-to-machine-b.json"
    shutil.rmtree(artifact / "machine-A")
    with pytest.raises(LucretiusError, match="Put the folder machine-A beside it"):
        load_published(file)
    file.rename(file.with_name("model.json"))
    with pytest.raises(LucretiusError, match="so it is a student"):
        load_published(file.parent)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("model.json", '{"learner": {"feature_na', "not a whole XGBoost model"),
        ("model.json", "[]", "not a whole XGBoost model"),
        ("ratios.csv", "benchmark;mean\nfop;0,1\n", "columns benchmark and mean"),
        ("ratios.csv", "benchmark,mean\nfop,low\n", "columns benchmark and mean"),
    ],
)
def test_a_damaged_file_is_named(artifact, name, text, message):
    (artifact / "machine-A" / name).write_text(text)
    with pytest.raises(LucretiusError, match=message):
        load_published(artifact / "machine-A")


def test_a_folder_reads_nothing_outside_itself(artifact):
    (artifact / "machine-A/teacher").symlink_to(artifact / "machine-A")
    with pytest.raises(LucretiusError, match="holds a link"):
        load_published(artifact / "machine-A")


@pytest.mark.skipif(not ARTIFACT.is_dir(), reason="needs the authors' models")
@pytest.mark.parametrize(
    ("teacher", "student"),
    [*((m, None) for m in "ABCD"), ("A", "a-to-machine-b"), ("B", "b-to-machine-c")],
)
def test_the_real_models(teacher, student):
    rows, path = events(list(map(probe_of, EVENTS))), ARTIFACT / f"machine-{teacher}"
    expected = by_xgboost(path / "model.json", rows)
    if student:
        path = ARTIFACT / f"students/machine-{student}.json"
        expected = expected - by_xgboost(path, rows)
    model = load_published(path)

    np.testing.assert_allclose(model.predict(ours(rows)), expected.clip(0), atol=1e-4)
    assert len(model.errors) >= 36
