"""Fitting a model to all the rows given, alone or with a teacher."""

import pandas as pd
from sklearn.base import clone

from lucretius.models import families
from lucretius.models.family import Family
from lucretius.models.power_model import PowerModel
from lucretius.traces.provenance import Provenance
from lucretius.traces.table import feature_names, training_rows


def train(trace: pd.DataFrame, student: str | Family = "xgb", seed: int = 0) -> PowerModel:
    """A model of the trace's machine, from scratch."""
    return transfer(None, trace, student, seed)


def transfer(
    teacher: PowerModel | None, trace: pd.DataFrame, student: str | Family = "xgb", seed: int = 0
) -> PowerModel:
    """The teacher, ported to the trace's machine."""
    family = families.make(student) if isinstance(student, str) else clone(student)
    return fit(teacher, training_rows(trace), family.set_params(seed=seed))


def fit(teacher: PowerModel | None, rows: pd.DataFrame, family: Family) -> PowerModel:
    """One bare fit to `training_rows`: the student learns power less the teacher's estimate."""
    features = teacher.features if teacher else tuple(feature_names(rows))
    gap = rows["power"].to_numpy() - (teacher.predict(rows) if teacher else 0)
    student = clone(family).fit(rows[list(features)], gap)
    return PowerModel(features, student, teacher, Provenance.of(rows))
