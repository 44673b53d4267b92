"""What a release stored still opens, and what it showed is still there. See record.py."""

import json
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from omegaconf import OmegaConf

import lucretius
from lucretius.commands.compose import ROOT, composed
from tests.released import record

RELEASES = sorted(Path(__file__).parent.glob("*.tar.xz"))


@pytest.fixture(scope="module", params=RELEASES, ids=lambda path: path.name.partition(".")[0])
def folder(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(request.param) as packed:
        packed.extraction_filter = getattr(tarfile, "data_filter", None)
        packed.extractall(folder)
    return folder


@pytest.fixture
def seen(folder, monkeypatch):
    monkeypatch.chdir(folder)
    return json.loads(Path("seen.json").read_text())


def test_a_model_of_each_family_and_one_in_the_store_give_the_same_watts(seen):
    rows = pd.read_csv("old.csv")[:20]
    assert len(seen["estimates"]) == 12
    for name, estimate in seen["estimates"].items():
        np.testing.assert_allclose(lucretius.load(name).estimate(rows), estimate, 1e-5, 0, 0, name)


def test_each_model_still_teaches(seen):
    rows = pd.read_csv("old.csv")
    for name in seen["estimates"]:
        teacher = lucretius.load(name)
        watts = teacher.predict(rows) + 20
        ported = lucretius.transfer(teacher, rows.assign(power=watts), "linear")
        np.testing.assert_allclose(ported.predict(rows), watts, 0.01, err_msg=name)


def test_arrays_keep_their_names_when_a_model_is_saved_again(seen, tmp_path):
    for folder in Path("models").iterdir():
        lucretius.load(folder).save(tmp_path / folder.name)
        before, after = (
            np.load(top / folder.name / "arrays.npz") for top in (folder.parent, tmp_path)
        )
        assert set(before) <= set(after), folder


def test_traces_open_whole(seen):
    assert len(seen["traces"]) == 2
    for name, table in seen["traces"].items():
        assert json.loads(lucretius.read_trace(name).to_json(orient="split")) == table


def test_import_paths_keep_their_arguments(seen):
    for path, names in seen["parameters"].items():
        assert [name for name in record.parameters(path) if name in names] == names, path


def test_settings_and_choices_remain(seen):
    for command, names in seen["settings"].items():
        config = composed(command, [])
        assert not set(names) - set(record.settings(OmegaConf.to_yaml(config))), command
    assert [name for name in seen["choices"] if not (ROOT / "conf" / name).exists()] == []


@pytest.mark.parametrize(
    "command",
    [
        "measure",
        "predict",
        "plan",
        *(pytest.param(c, marks=pytest.mark.slow) for c in ("compare", "budget")),
    ],
)
def test_results_keep_their_keys(command, seen, folder, lucretius_cli):
    lucretius_cli(folder, *record.arguments(f"now/{command}", command))
    assert not set(seen["results"][command]) - set(record.result_keys(Path("now", command)))


def test_a_run_keeps_its_keys_and_metrics_and_joins_the_old_store(
    seen, folder, lucretius_cli, runs_in
):
    before = {run.info.run_id: run.data.metrics for run in runs_in(folder)}
    lucretius_cli(folder, *record.arguments("now/run", "run"))
    after = {run.info.run_id: run.data.metrics for run in runs_in(folder)}
    assert not set(seen["results"]["run"]) - set(record.result_keys(Path("now/run")))
    assert before.items() <= after.items()
    added = {name for run in after.keys() - before.keys() for name in after[run]}
    assert {name for name in seen["metrics"] if name in seen["results"]["run"]} <= added
    assert lucretius.load("models:/web/2").features == lucretius.load("models:/web/1").features


def test_served_metrics_keep_their_names_and_labels(seen):
    assert not set(seen["served"]) - set(record.served())
