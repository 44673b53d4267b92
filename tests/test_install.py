"""Every command, from a clean environment outside the checkout. Commit before running it."""

import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import requests

pytestmark = pytest.mark.install
ROOT = Path(__file__).parents[1]
QUICK = "features=os interval=0.1 warmup=0 workloads.bundled=[churn,idle] meter=simulated"
LINES = [
    "run source_trace=old.csv trace=new.csv out=port",
    "run -m experiment=jdk max_iter=3",
    "budget source_trace=old.csv trace=new.csv budgets=allx2",
    "compare trace=new.csv repeats=1",
    "predict model=port/model trace=new.csv out=watts.csv",
    "plan",
    "doctor",
    f"collect {QUICK} iterations=2 out=live.csv",
    f"run machine=local source=none {QUICK} max_iter=4 out=live",
    "measure model=live/model -- java -version",
]


@pytest.fixture(params=["wheel", "git"])
def installed(request, tmp_path):
    source = f"git+{ROOT.as_uri()}"
    if request.param == "wheel":
        build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
        subprocess.run(build, cwd=ROOT, check=True)
        source = next(tmp_path.glob("*.whl"))
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    subprocess.run([tmp_path / "venv/bin/pip", "install", "-q", "--no-compile", source], check=True)
    return tmp_path / "venv/bin"


def test_every_command_runs(installed, tmp_path, recorded):
    folder = recorded(tmp_path / "work")
    here = {"cwd": folder, "env": {**os.environ, "PYTHONPATH": ""}}
    first = ["-m", "lucretius.run", "machine=muB", "student=xgb", "band=0.02", "out=demo"]
    subprocess.run([installed / "python", *first], check=True, **here)
    for line in LINES:
        subprocess.run([installed / "lucretius", *line.split()], check=True, **here)
    assert json.loads((folder / "demo/result.json").read_text())["energy_error_median"] < 0.05

    for words, says in [(["serve", "model=live/model"], "lucretius_"), (["ui"], "MLflow")]:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = listener.getsockname()[1]
        argv = [installed / "lucretius", *words, f"port={port}"]
        with subprocess.Popen(
            argv, stdout=-1, stderr=subprocess.STDOUT, text=True, **here
        ) as server:
            try:
                found = (re.search(r"http://127\.0\.0\.1:\S+", line) for line in server.stdout)
                assert says in requests.get(next(filter(None, found))[0], timeout=60).text
            finally:
                server.terminate()
