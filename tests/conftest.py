import json
import os
import subprocess
import sys
import threading
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

os.environ["LUCRETIUS_NO_PROBES"] = "1"


@pytest.fixture(autouse=True)
def _probes_only_where_marked(request, monkeypatch):
    if request.node.get_closest_marker("probes"):
        monkeypatch.delenv("LUCRETIUS_NO_PROBES")


@pytest.fixture(autouse=True, scope="session")
def _no_default_model(tmp_path_factory):
    os.environ["LUCRETIUS_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture
def own_home(tmp_path, monkeypatch):
    """For tests that keep a default model."""
    monkeypatch.setenv("LUCRETIUS_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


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
def _forked(tmp_path_factory):
    """As `subprocess.run`, less the seconds that importing the libraries takes."""
    argv = [sys.executable, Path(__file__).with_name("forking.py")]
    outputs = [tmp_path_factory.mktemp("forked") / name for name in ("stdout", "stderr")]
    with ExitStack() as stack:

        @cache
        def server():
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            return stack.enter_context(subprocess.Popen(argv, env=_inherited(), **pipes))

        def run(words, folder, env):
            for path in outputs:
                path.write_text("")
            job = {"words": words, "folder": folder, "env": env, "outputs": outputs}
            print(json.dumps(job, default=os.path.abspath), file=server().stdin, flush=True)
            status = int(server().stdout.readline())
            return subprocess.CompletedProcess(words, status, *(p.read_text() for p in outputs))

        yield run


def _inherited():
    return {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW_")}


@pytest.fixture(scope="session")
def lucretius_cli(_forked):
    """Runs `lucretius WORDS...` in a process of its own, in the folder given.

    It is a new interpreter if `env` has more than PYTHONPATH, or if threads call side by side.
    """

    def run(folder, *words, env=None, ok=True):
        words = list(map(str, words))
        if (
            set(env or ()) <= {"PYTHONPATH"}
            and threading.current_thread() is threading.main_thread()
        ):
            done = _forked(words, Path(folder), _inherited() | (env or {}))
        else:
            done = subprocess.run(
                [sys.executable, "-m", "lucretius", *words],
                cwd=folder,
                env=_inherited() | (env or {}),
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
