"""Runs `python -m lucretius` in forks of one process that has imported the slow libraries.

Each line of input is a job, and each line of output its exit status.
"""

import json
import os
import runpy
import sys
from importlib import import_module

SLOW = "hydra pandas pyarrow.parquet matplotlib.figure scipy.stats sklearn.ensemble xgboost mlflow"

import_module("lucretius.tracking")  # turns MLflow's telemetry off
settled = {name: value for name, value in os.environ.items() if name.startswith("MLFLOW_")}
for name in [*SLOW.split(), "mlflow.store.tracking.sqlalchemy_store", "mlflow.pyfunc"]:
    import_module(name)

for line in sys.stdin:
    job = json.loads(line)
    if child := os.fork():
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        continue
    os.chdir(job["folder"])
    os.environ.clear()
    os.environ.update(settled | job["env"])
    for number, path in enumerate([os.devnull, *job["outputs"]]):
        os.dup2(os.open(path, os.O_RDWR), number)
    sys.argv = ["lucretius", *job["words"]]
    sys.path[:1] = [job["folder"], *filter(None, os.getenv("PYTHONPATH", "").split(os.pathsep))]
    runpy.run_module("lucretius", run_name="__main__")
