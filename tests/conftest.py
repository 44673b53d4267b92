import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

os.environ["LUCRETIUS_NO_PROBES"] = "1"


@pytest.fixture(autouse=True)
def _probes_only_where_marked(request, monkeypatch):
    if request.node.get_closest_marker("probes"):
        monkeypatch.delenv("LUCRETIUS_NO_PROBES")


@pytest.fixture(autouse=True)
def _own_store(monkeypatch):
    for name in ("MLFLOW_TRACKING_URI", "MLFLOW_EXPERIMENT_NAME"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def make_trace():
    """A made-up machine whose watts are a known function of three features, plus noise."""

    def make(idle=40.0, gain=1.0, workloads=3, iterations=12, rows=6, noise=0.3, seed=0):
        rng = np.random.default_rng(seed)
        count = workloads * iterations * rows
        workload = np.repeat(np.arange(workloads), iterations * rows)
        cpu = np.clip((workload + 0.5) / workloads + rng.normal(0, 0.12, count), 0, 1)
        disk, jitter = rng.uniform(0, 100, (2, count))
        return pd.DataFrame(
            {
                "workload": [f"w{number}" for number in workload],
                "iteration": np.tile(np.repeat(np.arange(1, iterations + 1), rows), workloads),
                "timestamp": np.arange(count, dtype=float),
                "power": idle + gain * (60 * cpu**0.8 + 0.1 * disk) + rng.normal(0, noise, count),
                "cpu": cpu,
                "disk": disk,
                "jitter": jitter,
                "power_source": "simulated",
            }
        )

    return make


@pytest.fixture(scope="session")
def lucretius_cli():
    """Runs `lucretius WORDS...` in a process of its own, in the folder given."""

    def run(folder, *words, env=None, ok=True):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("MLFLOW_")}
        done = subprocess.run(
            [sys.executable, "-m", "lucretius", *map(str, words)],
            cwd=folder,
            env=inherited | (env or {}),
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert (done.returncode == 0) == ok, done.stdout + done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def recorded(make_trace):
    """Writes old.csv and new.csv, of two machines, into a folder."""

    def write(folder):
        folder.mkdir(exist_ok=True)
        make_trace().to_csv(folder / "old.csv", index=False)
        make_trace(idle=90, gain=1.6, seed=1).to_csv(folder / "new.csv", index=False)
        return folder

    return write


@pytest.fixture(scope="session")
def runs_in():
    """The runs of a folder's store, oldest first."""

    def find(folder, experiment="lucretius", uri=None):
        import lucretius.tracking  # noqa: F401 (turns MLflow's telemetry off)
        from mlflow import MlflowClient  # isort: skip

        client = MlflowClient(uri or f"sqlite:///{folder}/mlflow.db")
        found = client.get_experiment_by_name(experiment).experiment_id
        return client.search_runs([found], order_by=["start_time"])

    return find
