import numpy as np

import lucretius
from lucretius.tracking.models import log_model
from lucretius.tracking.runs import tracked
from lucretius.tracking.store import open_store


def test_mlflow_takes_the_event_gc_under_either_name(tmp_path, monkeypatch, make_trace):
    import mlflow

    monkeypatch.chdir(tmp_path)
    rows = make_trace().rename(columns={"disk": "gc"})
    model = lucretius.train(rows, "linear")
    with tracked(open_store(), "events", "run") as run:
        log_model(run, model)
    logged = mlflow.pyfunc.load_model(f"runs:/{run.id}/model")
    for frame in (rows, rows.rename(columns={"gc": "gc_pauses"})):
        np.testing.assert_array_equal(logged.predict(frame), model.predict(rows))
