import json
import sqlite3
import sys
import time
from contextlib import closing

import pandas as pd
import pytest

from lucretius import LucretiusError
from lucretius.commands import plan
from lucretius.commands.settings.fleet import PlanSettings


@pytest.fixture(scope="module")
def folder(tmp_path_factory, lucretius_cli):
    folder = tmp_path_factory.mktemp("plan")
    (folder / "printed").write_text(lucretius_cli(folder, "plan", "out=out", "backtest=12").stdout)
    return folder


def test_the_example_is_planned_labelled_and_tracked(folder):
    result, document = (
        json.loads((folder / "out" / name).read_text()) for name in ("result.json", "plan.json")
    )
    assert 0.2 < result["energy_saved"] < result["foresight_energy_saved"] < 0.6
    assert 0 <= result["sla_violation_share"] < 0.2
    assert result["power_source"] == document["power_source"] == "simulated"
    assert sum(node["share"] for node in document["nodes"]) == pytest.approx(1)
    assert sum(n["watts"] for n in document["nodes"]) == pytest.approx(result["expected_watts"])
    assert "SIMULATED" in (folder / "printed").read_text()
    assert "SIMULATED" in (folder / "out/report.html").read_text()
    assert list(folder.glob("mlruns/**/figures/backtest.png"))
    with closing(sqlite3.connect(folder / "mlflow.db")) as store:
        logged = dict(store.execute("select key, value from metrics"))
    assert logged["energy_saved"] == result["energy_saved"]


def test_acting_needs_commands_a_fresh_history_and_consent(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    file, done = folder / "out/example/cluster.yaml", folder / "done"

    def run(act):
        plan.main(PlanSettings(cluster=file, out=folder / "again", act=act, backtest=0))

    def end_histories(seconds_ago):
        end = time.time() - seconds_ago
        for history in file.parent.glob("*.csv"):
            rows = pd.read_csv(history)
            rows["timestamp"] += end - rows["timestamp"].max()
            rows.to_csv(history, index=False)

    with pytest.raises(LucretiusError, match="has no commands"):
        run(act=True)
    noting = [sys.executable, "-Sc", "import sys; print(*sys.argv[1:], file=open('done', 'a'))"]
    commands = {action: [*noting, action, "{node}"] for action in ("start", "drain", "stop")}
    file.write_text(f"{file.read_text()}commands: {json.dumps(commands)}\n")
    end_histories(4000)
    with pytest.raises(LucretiusError, match="window to plan is over"):
        run(act=True)
    end_histories(0)
    run(act=False)
    assert "Dry run" in capsys.readouterr().out
    assert not done.exists()
    run(act=True)
    planned = json.loads((folder / "again/plan.json").read_text())["steps"]
    assert done.read_text().splitlines() == [f"{step['action']} {step['node']}" for step in planned]


@pytest.mark.parametrize("bad", [{"coverage": 95}, {"gap": float("nan")}, {"act": True}])
def test_bad_settings(bad):
    with pytest.raises(LucretiusError):
        PlanSettings(**bad)
