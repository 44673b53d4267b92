"""Wall time and peak memory of whole runs, each in an empty folder, with their stages.

The baseline is the least that a tracked run could cost: importing MLflow and creating its store.
"""

import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

MEASURED = "-m lucretius.run data=cloudsuite source=opteron-6140 machine=xeon-e5-2650"
EMPTY = "from lucretius.tracking.store import open_store; open_store()"
RUNS = {
    "an empty store": ["-c", EMPTY],
    "a bad value": ["-m", "lucretius.run", "band=2"],
    "demo, xgb": ["-m", "lucretius.run", "machine=muB", "student=xgb", "band=0.02"],
    "demo, auto": ["-m", "lucretius.run"],
    "cloudsuite, xgb": [*MEASURED.split(), "student=xgb", "band=0.02"],
    "cloudsuite, auto": MEASURED.split(),
}


def stages(database: Path) -> str:
    if not database.exists():
        return ""
    with closing(sqlite3.connect(database)) as store:
        rows = store.execute("SELECT key, value FROM latest_metrics WHERE key LIKE 'stage/%'")
        return ", ".join(f"{key[6:].removesuffix('_seconds')} {value:.1f}" for key, value in rows)


def main() -> None:
    for name, words in RUNS.items():
        with TemporaryDirectory() as folder:
            start, quiet = time.perf_counter(), subprocess.DEVNULL
            run = subprocess.Popen([sys.executable, *words], cwd=folder, stdout=quiet, stderr=quiet)
            _, status, usage = os.wait4(run.pid, 0)
            seconds, megabytes = time.perf_counter() - start, usage.ru_maxrss / 1000
            assert bool(status) == ("band=2" in words), f"{name} ended with status {status}"
            parts = stages(Path(folder, "mlflow.db"))
            print(f"{name:18}{seconds:6.1f} s{megabytes:6.0f} MB  {parts}", flush=True)


if __name__ == "__main__":
    main()
