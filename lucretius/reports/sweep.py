"""The report of a sweep, from the files that its jobs wrote."""

import json
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from lucretius.reports import sweep_figures as figures
from lucretius.reports.page import Report, Section
from lucretius.traces.provenance import MEASURED, SIMULATED
from lucretius.traces.writing import FORMULA

_HEADLINE = {
    "energy_error_median": "error",
    "loop_energy_error_median": "loop_error",
    "interval_mape": "row_error",
    "naive_energy_error_median": "naive_error",
    "scaled_energy_error_median": "scaled_error",
    "collection_seconds": "collection_s",
    "speedup": "speedup",
    "speedup_same_band": "same_band",
}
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
    ranking = settings.join(headline).sort_values("error", kind="stable")
    best = done[ranking.index[0]]
    source = SIMULATED if (results["power_source"] == SIMULATED).any() else MEASURED
    label = "SIMULATED watts" if source == SIMULATED else "measured watts"

    sections = [
        Section(
            "summary",
            "Ranking",
            f"Lowest median energy error on held-out iterations: {best.label or 'the only job'}.",
            figures.ranking(headline.loc[ranking.index], names, label),
            ranking.rename_axis("job").reset_index(),
            _PERCENT,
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
    metrics = {f"best_{name}": results.loc[best.number, name] for name in _HEADLINE}
    metrics |= {f"mean_{name}": results[name].astype(float).mean() for name in _HEADLINE}
    metrics |= {"best": best.label, "jobs": len(jobs), "failed_jobs": len(failed)}
    shown = [section for section in sections if section.figure or section.table is not None]
    return Report(title, label, shown, metrics | {"power_source": source})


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
