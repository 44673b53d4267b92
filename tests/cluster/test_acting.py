import sys

import numpy as np
import pandas as pd
import pytest

from lucretius import LucretiusError
from lucretius.cluster.acting import act, check_can_act, steps
from lucretius.cluster.observed import observe
from lucretius.cluster.spec import Commands
from lucretius.cluster.survey import Cluster

NAMES = ["a", "b c; $(d) {x}", "e", "f"]
TODO = steps(NAMES, np.array([1, 1, 0, 1], bool), np.array([0, 0, 1, 1], bool))


@pytest.fixture
def commands(tmp_path):
    def make(**others):
        script = "import sys; print(*sys.argv[2:], sep='|', file=open(sys.argv[1], 'a'))"
        noting = [sys.executable, "-Sc", script, str(tmp_path / "done")]
        actions = {action: [*noting, action, "n={node}"] for action in ("start", "drain", "stop")}
        return Commands(**actions | others)

    return make


def test_start_then_drain_then_stop_with_names_kept_whole(commands, tmp_path):
    act(TODO, commands(), print)
    assert (tmp_path / "done").read_text().splitlines() == [
        "start|n=e", "drain|n=a", f"drain|n={NAMES[1]}", "stop|n=a", f"stop|n={NAMES[1]}",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("drain", "cause"),
    [([sys.executable, "-c", "exit(3)"], "status 3"), (["./no-such-program"], "cannot be run")],
)
def test_the_first_failure_halts(commands, tmp_path, drain, cause):
    with pytest.raises(LucretiusError, match=f"Could not drain a: .*{cause}.*after 1 of 5"):
        act(TODO, commands(drain=drain), print)
    assert (tmp_path / "done").read_text() == "start|n=e\n"


def test_a_command_that_hangs(commands, tmp_path):
    hang = [sys.executable, "-c", "import time; time.sleep(60)"]
    with pytest.raises(LucretiusError, match=r"Could not start e: .*took over 0\.1 s"):
        act(TODO, commands(start=hang, timeout_seconds=0.1), print)
    assert not (tmp_path / "done").exists()


NOW = 100_000.0


def history(ends_ago=0, *final_loads):
    """Half loaded, and then at the final loads, with a row every 10 s."""
    loads = np.r_[np.full(1000, 0.5), final_loads]
    times = NOW - ends_ago - 10.0 * np.arange(len(loads))[::-1]
    return pd.DataFrame({"timestamp": times, "duration": 10.0, "load": loads})


@pytest.fixture
def check(make_fleet, commands):
    def check(histories, **others):
        fleet = make_fleet()
        cluster = Cluster(fleet, None, observe(histories, fleet), None, None, None)
        check_can_act(cluster, commands(**others), NOW)
        return cluster.observed.state.on.tolist()

    return check


@pytest.mark.parametrize(
    ("ends_ago", "message"),
    [
        ((0, 120, 120), "stopped or their histories lag: n1, n2"),
        ((0, 0, 120), "histories lag: n2"),
        ((0, 1800, 1800), "histories lag: n1, n2"),
        ((-120, 0, 0), "120 s in the future: n0\\."),
        ((-7200, -7200, -7200), "in the future: n0, n1, n2"),
        ((4000, 4000, 4000), "window to plan is over"),
    ],
)
def test_a_doubtful_state_is_refused(check, ends_ago, message):
    with pytest.raises(LucretiusError, match=message):
        check([history(ago) for ago in ends_ago])


def test_a_node_is_surely_off_if_drained_or_replaced_or_long_gone(check):
    assert check([history(), history(30), history(120, 0.0)]) == [True, True, False]
    assert check([history(0, *[0.75] * 180)] * 2 + [history(1800)]) == [True, True, False]
    assert check([history(), history(86_400), history(86_400)]) == [True, False, False]


def test_a_status_command_settles_the_doubt(check):
    late = [history(), history(), history(120)]
    assert check(late, status=["test", "{node}", "!=", "n2"]) == [True, True, False]
    with pytest.raises(LucretiusError, match="disagree on whether these run: n2"):
        check(late, status=["true"])
    with pytest.raises(LucretiusError, match=r"No status for n0: .*cannot be run"):
        check(late, status=["./no-such-program"])
