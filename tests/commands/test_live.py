"""Train on live JVMs, and port that model live to another GC."""

import json

import pandas as pd
import pytest

import lucretius
from lucretius.collection.sensors.names import HSPERF, OS
from lucretius.traces.events import EVENTS
from tests.collection.support import need_probes, needs_java

LIVE = ["run", "machine=local", "meter=simulated", "student=xgb", "interval=0.05"]
SHORT = ["workloads.bundled=[idle,files]", "warmup=1", "max_iter=3", "live_holdout=1"]
FEATURES = {"events": set(EVENTS), "unprivileged": {*OS, *HSPERF}}


@needs_java
@pytest.mark.parametrize(
    ("features", "size"),
    [
        pytest.param("events", SHORT, id="events", marks=pytest.mark.probes),
        pytest.param("unprivileged", SHORT, id="unprivileged"),
        pytest.param("events", ["max_iter=8"], id="all workloads", marks=pytest.mark.probes),
    ],
)
def test_a_model_is_trained_live_and_ported_to_another_gc(lucretius_cli, tmp_path, features, size):
    if features == "events":
        need_probes()
    lucretius_cli(tmp_path, *LIVE, *size, f"features={features}", "source=none", "out=first")
    done = lucretius_cli(tmp_path, *LIVE, *size, "teacher=first/model", "gc=serial", "out=second")

    model, trace = (
        lucretius.load(tmp_path / "second/model"),
        pd.read_csv(tmp_path / "second/trace.csv"),
    )
    assert set(model.features) == FEATURES[features]
    assert (model.teacher.provenance.gc, model.provenance.gc) == ("g1", "serial")
    assert json.loads((tmp_path / "second/result.json").read_text())["power_source"] == "simulated"
    assert "SIMULATED" in done.stdout
    means = (
        trace.assign(estimate=model.predict(trace))
        .groupby("workload")[["power", "estimate"]]
        .mean()
    )
    assert (means.loc["files"] > means.loc["idle"]).all()
    assert not list(tmp_path.glob("mlruns/collecting/*"))
