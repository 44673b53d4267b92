import sys

import numpy as np
import pytest

from lucretius import LucretiusError
from lucretius.cluster.acting import act, steps
from lucretius.cluster.spec import Commands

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
