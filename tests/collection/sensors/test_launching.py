import os
import subprocess
from pathlib import Path
from subprocess import PIPE

import pytest

from lucretius.collection.sensors.launching import popen_held


def test_a_held_command_waits_and_then_runs_as_an_unheld_one_does(tmp_path):
    argv = ["sh", "-c", "touch ran; grep SigIgn /proc/$$/status; cat /proc/$$/environ; ls /dev/fd"]
    options = {"env": {"PATH": os.defpath, "a.b": "é c"}, "cwd": tmp_path, "stdout": PIPE}
    seen = []
    process = popen_held(argv, lambda pid: seen.extend([pid, *tmp_path.iterdir()]), **options)
    assert process.communicate()[0] == subprocess.run(argv, **options).stdout
    assert seen == [process.pid]


def test_it_never_runs_if_preparing_fails(tmp_path):
    def refuse(pid):
        raise KeyError(pid)

    with pytest.raises(KeyError) as failure:
        popen_held(["touch", tmp_path / "ran"], refuse)
    assert not Path(f"/proc/{failure.value.args[0]}").exists()
    assert not (tmp_path / "ran").exists()


def test_a_missing_program_fails_as_it_does_with_popen():
    with pytest.raises(FileNotFoundError):
        popen_held(["/absent/java"], lambda pid: None)
