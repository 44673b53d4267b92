"""The whole protocol: a teacher, its port, the baselines, and the test on held-out iterations."""

from sklearn.base import clone

from lucretius.errors import require
from lucretius.models import families
from lucretius.models.family import Family
from lucretius.models.power_model import PowerModel
from lucretius.traces.replay import Recording
from lucretius.traces.source import Source
from lucretius.training.algorithms import Method
from lucretius.training.baselines import (
    Cache,
    NoCache,
)
from lucretius.training.evaluation import Port
from lucretius.training.rules import EvidenceRule, PaperRule
from lucretius.training.sides import Recorded, sides_of
from lucretius.training.stages import Progress as Progress
from lucretius.training.stages import Stages


def port(
    source: Recorded | Source | PowerModel | None,
    destination: Recorded | Source,
    *,
    student: str | Family = "auto",
    teacher_family: str | Family | None = None,
    band: float = 0.02,
    max_iter: int = 256,
    budget: float | None = None,
    stopping: str | None = None,
    repeats: int = 1,
    warmup: int = 5,
    holdout: float = 0.3,
    live_holdout: int = 3,
    baselines: bool | None = None,
    scratch_growth: float = 0.3,
    refit: bool = True,
    seed: int = 0,
    parallel: bool = False,
    cache: Cache | None = None,
    progress: Progress | None = None,
) -> Port:
    """Port a power model from `source` to `destination`, and test it on held-out iterations.

        result = lucretius.port("old.csv", "new.csv", student="xgb")
        print(result.metrics["energy_error_median"])
        result.model.save("new-model")

    Each side is a trace, the path of one, or a `Source` that runs iterations on demand. `source`
    may also be a model or its folder, or None to train from scratch. The keywords are the
    settings of `lucretius run`. Nothing is written, to the disk or to MLflow.

    The model learns from every row that is not held out, unless `refit` is False, and its errors
    are the metrics `delivered_*` and `unseen_*`. The paper's metrics are those of the model at
    which the loop stopped. With `parallel`, the baselines and the test on unseen workloads run in
    forked processes.
    """
    require(0 <= band < 1, f"band={band} is out of range. Give a fraction: 2% is band=0.02.")
    require(0 < holdout < 1, f"holdout={holdout} is out of range. Give a share, such as 0.3.")
    require(budget is None or budget > 0, f"budget={budget} is out of range. Give seconds.")
    for name, count in {"max_iter": max_iter, "repeats": repeats}.items():
        require(count >= 1, f"{name}={count} is out of range. Give 1 or more.")
    require(
        stopping in (None, "paper", "evidence"),
        f"There is no stopping rule {stopping!r}. Choose paper or evidence.",
    )

    def from_scratch(chosen: str | Family) -> Method:
        family = _seeded(chosen, seed)
        rule = EvidenceRule() if family.name == "auto" else PaperRule(repeats, scratch_growth)
        return Method(family, rule, 0.0, max_iter, seed)

    family = _seeded(student, seed)
    by_evidence = stopping == "evidence" if stopping else family.name == "auto"
    rule = EvidenceRule() if by_evidence else PaperRule(repeats)
    stages = Stages(
        Method(family, rule, band, max_iter, seed, budget, calibrate=False),
        from_scratch(teacher_family or ("auto" if family.name == "auto" else "xgb")),
        from_scratch("xgb"),  # the paper's baseline, whichever student the port has
        refit,
        parallel,
        cache or NoCache(),
        progress or (lambda stage, detail: None),
    )
    if isinstance(source, Source):
        source = stages.record(source)
    sides = sides_of(source, destination, warmup)
    with stages:
        if isinstance(sides.destination, Recording):
            pool, held_out = sides.destination.split(holdout, seed)
            compare = baselines is not False and source is not None
            return stages.on_recording(sides.source, pool, held_out.rows, compare)
        compare = bool(baselines) and source is not None
        return stages.live(sides.source, sides.destination, live_holdout, compare)


def _seeded(family: str | Family, seed: int) -> Family:
    made: Family = families.make(family) if isinstance(family, str) else clone(family)
    made.set_params(seed=made.get_params()["seed"] or seed)
    return made
