from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from lucretius.models import families
from lucretius.traces.replay import Recording, Replay
from lucretius.training.algorithms import Method, targeted_training
from lucretius.training.collected import Collected
from lucretius.training.metrics import energy_errors
from lucretius.training.rules import Check, EvidenceRule, PaperRule

LINEAR = families.make("linear")


def moody(trace):
    """Whole workloads and iterations run hotter or colder, and no feature shows it."""
    rng = np.random.default_rng(0)
    for groups in (trace.groupby("workload"), trace.groupby(["workload", "iteration"])):
        mood = rng.normal(1, 0.05, groups.ngroups)
        trace = trace.assign(power=trace["power"] * mood[groups.ngroup()])
    return trace


def test_evidence_keeps_its_word_where_the_papers_rule_does_not(make_trace):
    trace = moody(make_trace(workloads=40, iterations=150, rows=2))
    pool, unseen = Recording.of(trace, 0).split(0.7, 0)

    def held(rule):
        method = Method(LINEAR, rule, band=0.04, calibrate=False)
        training = targeted_training(Replay(pool, 0), None, {}, method)
        errors = energy_errors(unseen.rows, training.model.predict(unseen.rows))
        assert training.workloads["met"].sum() >= 10
        return (errors <= 0.04)[training.workloads["met"]].mean()

    assert held(EvidenceRule()) >= 0.85 > held(PaperRule())


def test_two_iterations_are_no_evidence_however_well_they_agree(make_trace):
    rows = Recording.of(make_trace(noise=0), 0).rows.query("iteration <= 2 or workload == 'w0'")
    table = EvidenceRule().validate(None, rows, LINEAR, [0]).table

    assert table["bound"].notna().to_dict() == {"w0": True, "w1": False, "w2": False}
    assert table.loc["w0", "bound"] > table.loc["w0", "error"]


@pytest.mark.parametrize(
    ("spreads", "seconds"), [([0.04, 0.01, 0.01], [6, 6, 6]), ([0.01] * 3, [6, 60, 60])]
)
def test_time_goes_to_the_workload_that_is_least_certain_or_cheapest(make_trace, spreads, seconds):
    collected = Collected(Replay(Recording.of(make_trace(), 0), 0), max_iter=99)
    collected.run(collected.open * 4)
    collected.step = dict(zip(collected.open, seconds, strict=True))
    check = Check(pd.DataFrame({"spread": spreads}, collected.open))

    assert Counter(EvidenceRule().choose(collected.open, check, collected)) == {"w0": 5}


def test_repeats_give_the_papers_rule_a_spread(make_trace):
    rows, rule = Recording.of(make_trace(), 0).rows, PaperRule()
    once, often = (replace(rule, repeats=k).validate(None, rows, LINEAR, [0]).table for k in (1, 5))

    assert once["spread"].isna().all()
    assert (often["spread"] > 0).all()
