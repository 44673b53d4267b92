"""The report of a sweep, from the files that its jobs wrote."""

import json
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from lucretius.reports import sweep_figures as figures
from lucretius.reports.page import Report, Section
from lucretius.reports.ranking import against_the_best, sweep_verdict
from lucretius.traces.provenance import MEASURED, Provenance, weakest
from lucretius.traces.writing import FORMULA

_HEADLINE = {
    "energy_error_median": "error",
    "loop_energy_error_median": "loop_error",
    "delivered_energy_error_median": "delivered_error",
    "unseen_energy_error_median": "unseen_error",
    "interval_mape": "row_error",
    "naive_energy_error_median": "naive_error",
    "scaled_energy_error_median": "scaled_error",
    "collection_seconds": "collection_s",
    "speedup": "speedup",
    "speedup_same_band": "same_band",
}
_IN_THE_FILE = ("row_error", "naive_error", "scaled_error")  # and not on the page
_PERCENT = [name for name in _HEADLINE.values() if name.endswith("error")]


@dataclass
class Job:
    sweep: str
    number: int
    settings: dict[str, str]  # those that vary in the sweep
    failure: str | None

    @property
    def label(self) -> str:
        return " ".join(f"{key}={value}" for key, value in self.settings.items())


def sweep_report(title: str, jobs: list[Job], folder: Path) -> Report:
    done = {job.number: job for job in jobs if not job.failure}
    settings = pd.DataFrame([job.settings for job in done.values()], index=list(done))
    results = pd.DataFrame(
        [json.loads((folder / str(number) / "result.json").read_bytes()) for number in done],
        index=list(done),
    )
    workloads, shap = (_tables(folder, list(done), name) for name in ("workloads", "importances"))
    names = pd.Series({number: _name(job) for number, job in done.items()})
    headline = results[list(_HEADLINE)].astype(float).rename(columns=_HEADLINE)
    order = headline.sort_values("error", kind="stable").index
    best = done[order[0]]
    missed = results["workloads"] - results["workloads_met_held_out"]
    leading = pd.DataFrame(
        {
            "route": results["route"],
            "error": headline["error"],
            "against_the_best": against_the_best(workloads["error"], best.number),
            "targets_missed": missed.astype(int),
        }
    )
    ranking = settings.join(leading).join(headline.drop(columns="error")).loc[order]
    source = weakest(results["power_source"])
    label = str(Provenance(source))
    one_route = results["route"].nunique() == 1
    columns = [
        name for name in ranking.columns if name not in (*_IN_THE_FILE, *["route"] * one_route)
    ]

    sections = [
        Section(
            "summary",
            "Ranking",
            "By median energy error on held-out iterations, of the model at which each job's loop "
            "stopped. A job is worse if its errors are above the best's by a paired test over "
            "workloads. A target is missed unless it was met both in the loop and held out.",
            figures.ranking(headline.loc[order], names, label),
            ranking.rename_axis("job").reset_index(),
            _PERCENT,
            ["job", *columns],
        ),
        Section(
            "errors",
            "Error over workloads",
            "Held out. A box spans the middle half of the workloads; the triangle is their mean.",
            figures.errors(workloads, names, label),
        ),
        Section("time", "Training time", figure=figures.time(results, workloads, names, label)),
        Section(
            "tradeoff",
            "What porting costs and saves",
            "Against training from scratch on the destination (Algorithm 4). Numbers are jobs.",
            figures.tradeoff(results, label),
        ),
        Section(
            "naive",
            "Why a teacher cannot be reused or scaled",
            "If one factor related two machines, each row of the lower map would be one colour. "
            "Its means are over the rows collected, so few iterations add noise.",
            figures.naive(workloads, names, label),
        ),
        *(
            Section(
                f"shap_{role}", f"SHAP of the {role}s", "", figures.shap(shap, role, names, label)
            )
            for role in ("student", "teacher")
        ),
        *_by_setting(settings, headline, label),
    ]
    if failed := [(job.label, job.failure or "") for job in jobs if job.failure]:
        sections.insert(1, Section.listing("failures", "Failed jobs", failed, ""))
    metrics: dict[str, Any] = {f"best_{name}": results.loc[best.number, name] for name in _HEADLINE}
    metrics |= {f"mean_{name}": results[name].astype(float).mean() for name in _HEADLINE}
    for name in ("delivered_energy_error_median", "unseen_energy_error_median"):
        metrics[name] = metrics[f"best_{name}"]  # for the columns of the runs table
    metrics |= {"best": best.label, "jobs": len(jobs), "failed_jobs": len(failed)}
    shown = [section for section in sections if section.figure or section.table is not None]
    route = results["route"].iloc[0] if one_route else f"{results['route'].nunique()} routes"
    metrics |= {"route": route, "power_source": source}
    verdict = sweep_verdict(best.label, ranking, workloads.loc[[best.number]].droplevel(0), source)
    best_folder = shlex.quote(f"model={folder / str(best.number) / 'model'}")
    use = f"lucretius predict {best_folder} trace=YOUR_TRACE out=watts.csv"
    following = use if source == MEASURED else "lucretius calibrate"
    return Report(title, label, shown, metrics, verdict, following)


def _by_setting(settings: pd.DataFrame, headline: pd.DataFrame, label: str) -> list[Section]:
    sections = []
    for place, key in enumerate(settings if settings.shape[1] > 1 else []):
        means = headline.groupby(settings[key], sort=False).mean()
        figure = figures.by_setting(means, label)
        text = "Means over the other settings."
        sections.append(
            Section(f"setting_{place}", f"By {key}", text, figure, means.reset_index(), _PERCENT)
        )
    return sections


def _name(job: Job) -> str:
    values = (Path(v).stem if key.endswith("trace") else v for key, v in job.settings.items())
    return f"{job.number}: {' · '.join(values)}"


def _tables(folder: Path, numbers: list[int], name: str) -> pd.DataFrame:
    """One table of every job, indexed by job and by the table's first column."""
    tables = {}
    for number in numbers:
        file = folder / str(number) / "tables" / f"{name}.csv"
        table = pd.read_csv(file, converters={0: str})
        keys = table.iloc[:, 0].str.replace(f"^'({FORMULA})", r"\1", regex=True)
        tables[number] = table.set_index(keys)
    return pd.concat(tables)
