"""One MLflow run. A store that fails part-way never stops the work that is being tracked."""

import math
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, RunInfo, RunTag

from lucretius.errors import LucretiusError
from lucretius.models.power_model import PowerModel
from lucretius.reports.page import Report
from lucretius.traces.provenance import SIMULATED, UNCALIBRATED
from lucretius.traces.table import digest
from lucretius.tracking.store import Store, explain
from lucretius.tracking.versions import model_digest, versions

PARENT = "mlflow.parentRunId"


class Run:
    def __init__(self, store: Store, name: str, tags: Mapping[str, str]) -> None:
        self.store = store
        self.client = store.client
        self.name = name
        self.id = ""
        self.failed = False  # set by work that goes on after a part of it has failed
        self.failure: str | None = None  # of the store
        self._links: list[str] = []
        with self.guarded():
            self.id = self.client.create_run(store.experiment_id, None, tags, name).info.run_id

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Keep the store's first failure, to be raised once the work is safely on disk."""
        try:
            yield
        except Exception as error:  # the drivers under MLflow share no base class
            self.failure = self.failure or explain(error)

    def call(self, method: str, *args: Any, **options: Any) -> None:
        """Call a method of the client on this run, unless the store has already failed."""
        if not self.failure:
            with self.guarded():
                getattr(self.client, method)(self.id, *args, **options)

    def log_settings(self, settings: Mapping[str, Any]) -> None:
        flat = pd.json_normalize(dict(settings)).iloc[0].dropna()
        params = [Param(_key(key), str(value)[:6000]) for key, value in flat.items()]
        self.call("log_batch", params=params)
        self.call("log_dict", dict(settings), "config.yaml")

    def log_trace(self, trace: pd.DataFrame, name: str, role: str) -> None:
        fingerprint = digest(trace)  # MLflow's own digest reads only the first rows
        dataset = Dataset(name[:500], fingerprint, "code", "{}")
        self.call("log_inputs", [DatasetInput(dataset, [InputTag("mlflow.data.context", role)])])
        self.log_values({f"{role}_digest": fingerprint})

    def log_teacher(self, teacher: PowerModel) -> None:
        """A URI such as `models:/NAME@newest` may stand for another model tomorrow."""
        self.log_values({"teacher_digest": model_digest(teacher)})

    def log_values(self, values: Mapping[str, float | str | None]) -> None:
        """Numbers become metrics, and text becomes tags."""
        tags = [RunTag(_key(k), v[:5000]) for k, v in values.items() if isinstance(v, str)]
        self.call("log_batch", metrics=_metrics(values, 0), tags=tags)

    def log_error(self, errors: Mapping[str, float | str | None]) -> None:
        """In words, for the runs table, which shows a metric to seventeen digits."""
        known = {kind: e for kind, e in errors.items() if isinstance(e, float) and math.isfinite(e)}
        words = ", ".join(f"{error:.1%} {kind}" for kind, error in known.items())
        self.log_values({"held_out_error": words or None})

    def log_curves(self, steps: Iterable[Mapping[str, float | None]]) -> None:
        points = [m for step, values in enumerate(steps, 1) for m in _metrics(values, step)]
        self.call("log_batch", metrics=points)

    def describe(self, *lines: str, table: pd.DataFrame | None = None, uri: str = "") -> None:
        """Set the description that heads the run's page. `uri` is its model's."""
        plain = [description(lines, uri)]
        if table is not None:
            rows = [list(table.columns), ["---"] * table.shape[1], *table.head(25).values.tolist()]
            plain.append("\n".join(f"| {' | '.join(map(_escaped, row))} |" for row in rows))
        self.log_values({"mlflow.note.content": "\n\n".join([*plain, " · ".join(self._links)])})

    def link(self, role: str, other: RunInfo) -> None:
        """Tag this run with another's id, and put a link to it in the next description."""
        self.log_values({f"{role}_run_id": other.run_id})
        self._links.append(f"[{role}](#/experiments/{other.experiment_id}/runs/{other.run_id})")

    def end_children(self) -> None:
        """Once a sweep is over, a job that is still RUNNING was killed, perhaps on another node."""
        left = f"tags.{PARENT} = '{self.id}' and attributes.status = 'RUNNING'"
        for child in self.client.search_runs([self.store.experiment_id], left):
            self.client.set_terminated(child.info.run_id, "KILLED")

    def log_files(self, files: Iterable[Path], root: Path) -> None:
        for file in files:
            inside = file.parent.relative_to(root).as_posix()
            self.call("log_artifact", str(file), None if inside == "." else inside)

    def publish(self, report: Report, out: Path) -> None:
        """Write the report into `out`, and then into the run."""
        files = report.write(out)
        self.log_values(report.metrics)
        kinds = {"known": "delivered_energy_error_median", "unseen": "unseen_energy_error_median"}
        self.log_error({kind: report.metrics.get(name) for kind, name in kinds.items()})
        self.log_files(files, out)
        source = str(report.metrics["power_source"])
        if source in (SIMULATED, UNCALIBRATED) and source not in self.name.lower():
            self.call("update_run", name=f"{self.name} · {source}")


@contextmanager
def tracked(store: Store, name: str, kind: str, parent: str | None = None) -> Iterator[Run]:
    """A run that ends FINISHED, FAILED or KILLED, as the block does."""
    tags = {"kind": kind} | {f"version.{name}": text for name, text in versions().items()}
    run = Run(store, name[:230], tags | ({PARENT: parent} if parent else {}))
    if run.failure:
        raise LucretiusError(f"Cannot start: {run.failure}. Mend it and run again.")
    lock = store.lock(f"run-{run.id}")
    status = "KILLED"
    with lock:
        try:
            yield run
            status = "FAILED" if run.failed or run.failure else "FINISHED"
        except Exception as error:
            status = "FAILED"
            run.describe(f"Failed: {error}")
            raise
        finally:
            with run.guarded():
                store.client.set_terminated(run.id, status)
                Path(lock.lock_file).unlink(missing_ok=True)
    if run.failure:
        raise LucretiusError(f"The results are on disk, but are not tracked: {run.failure}.")


def description(lines: Iterable[str], uri: str = "") -> str:
    """Paragraphs as MLflow's Markdown, after a model's URI to copy."""
    to_copy = [f"Model: <code>{_escaped(uri)}</code>"] if uri else []
    return "\n\n".join([*to_copy, *map(_escaped, lines)])


def _escaped(text: str) -> str:
    """MLflow renders descriptions as Markdown, with HTML."""
    return re.sub(r"[\\`*_<>\[\]#|!&~$\n]", lambda mark: f"&#{ord(mark[0])};", text)


def _key(name: object) -> str:
    return re.sub(r"[^\w\-. /]|\.\.|^[./]", "_", str(name))[:250]


def _metrics(values: Mapping[str, float | str | None], step: int) -> list[Metric]:
    now = int(time.time() * 1000)
    return [
        Metric(_key(key), float(value), now, step)
        for key, value in values.items()
        if isinstance(value, int | float) and math.isfinite(value)
    ]
