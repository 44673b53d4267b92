"""Both back ends, on real JVMs, with one set of tests."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE

import pytest

from lucretius.collection.sensors import BACKENDS, EVENTS, jdk_problem, open_sensors
from lucretius.collection.sensors.probes import usdt
from lucretius.collection.sensors.probes.counting import Probes
from lucretius.errors import LucretiusError
from lucretius.traces.events import column_of
from tests.collection.support import JDK, JDKS, need_probes, needs_java

pytestmark = needs_java
COUNTED = ["thread__sleep", "SetByteArrayRegion", "gc_pauses"]
N = 20_000
# Reading the byte that starts a turn is one more SetByteArrayRegion.
TURN = {"thread__sleep": 4 * N // 100, "SetByteArrayRegion": 4 * N + 1, "gc_pauses": 3}


@pytest.fixture(params=[pytest.param(name, marks=pytest.mark.probes) for name in BACKENDS])
def sensors(request):
    need_probes(request.param)
    with open_sensors(["events"], COUNTED, request.param) as opened:
        yield opened


@contextmanager
def events(start, classes, before=(), java=None):
    argv = [
        *before,
        java or JDK.java,
        "-XX:+UseSerialGC",
        "-Xmn64m",
        "-cp",
        classes,
        "Events",
        str(N),
    ]
    with start(argv, stdin=PIPE, stdout=PIPE, bufsize=0) as process:
        assert process.stdout.readline() == b"ready\n"
        yield process


def turn(*processes):
    for process in processes:
        process.stdin.write(b"!")
    for process in processes:
        assert process.stdout.readline() == b"done\n"


def counts(row):
    return pytest.approx({event: row[event] * row["duration"] for event in COUNTED}, abs=1e-3)


def test_a_launched_jvm_is_counted_exactly_and_a_second_is_ignored(sensors, classes):
    with events(subprocess.Popen, classes) as other, events(sensors.launch, classes) as ours:
        sensors.read()
        turn(ours, other)
        assert counts(sensors.read()) == TURN
        turn(other)
        assert counts(sensors.read()) == dict.fromkeys(COUNTED, 0)
        turn(ours)
    assert counts(sensors.read()) == TURN  # after its exit


def test_attaching_to_a_pid_counts_from_then_on(sensors, classes):
    with events(subprocess.Popen, classes) as ours, events(subprocess.Popen, classes) as other:
        turn(ours)
        sensors.follow(ours.pid)
        turn(ours, other)
        assert counts(sensors.read()) == TURN
        sensors.close()
        turn(ours)  # it goes on without its probes


def test_a_jvm_whose_jdk_was_upgraded_under_it_is_counted(sensors, classes, tmp_path):
    if os.geteuid():
        pytest.skip("only root may open a file that is mapped but deleted")
    home = tmp_path / "jdk"
    own = {"java", "libjli.so", "libjvm.so"}  # they find the rest by their own paths

    def copy_or_link(source, target):
        (shutil.copy if Path(source).name in own else os.symlink)(source, target)

    shutil.copytree(
        JDK.home,
        home,
        copy_function=copy_or_link,
        ignore=shutil.ignore_patterns("legal", "docs", "man", "src.zip"),
    )
    with events(subprocess.Popen, classes, java=home / "bin/java") as ours:
        (home / "lib/server/libjvm.so").unlink()
        sensors.follow(ours.pid)
        turn(ours)
        assert counts(sensors.read()) == TURN


def test_a_jvm_behind_a_script_is_found(sensors, classes):
    with events(sensors.launch, classes, ["sh", "-c", '"$@"; true', "sh"]) as script:
        sensors.read()
        turn(script)
        assert counts(sensors.read()) == TURN
        assert [(jvm.name, jvm.gc) for jvm in sensors.jvms] == [("Events", "serial")]


@pytest.mark.probes
@pytest.mark.parametrize("jdk", JDKS, ids=lambda jdk: jdk.home.name)
def test_every_jdk_counts_its_start_and_has_the_23_events(jdk):
    need_probes()
    if problem := jdk_problem(jdk.java):
        pytest.skip(problem)
    with open_sensors(["events"]) as sensors:
        sensors.launch([jdk.java, "-version"], stderr=subprocess.DEVNULL).wait()
        row = sensors.read()
    assert len(EVENTS) == 23
    assert list(row) == ["timestamp", "duration", *map(column_of, EVENTS)]
    assert row["NewStringUTF"] > 0


@pytest.fixture
def bare_jdk(tmp_path):
    """A JDK's folders, around a library that has no probes."""
    for name in ("bin/java", "lib/server/libjvm.so"):
        (tmp_path / name).parent.mkdir(parents=True)
        shutil.copy(shutil.which("true"), tmp_path / name)
    return tmp_path / "bin/java"


@pytest.mark.probes
def test_a_jdk_without_probes_is_named_and_not_started(bare_jdk, tmp_path):
    assert f"{tmp_path} was built without USDT probes" in jdk_problem(bare_jdk)
    need_probes()
    with open_sensors(["events"]) as sensors, pytest.raises(LucretiusError, match="without USDT"):
        sensors.launch([bare_jdk])


def test_an_event_that_the_jdk_lacks_is_named():
    if problem := jdk_problem(JDK.java):
        pytest.skip(problem)
    assert "no probe for thread__dance" in jdk_problem(JDK.java, ["thread__dance"])


def test_an_event_is_its_whole_pairs_plus_those_still_open():
    if problem := jdk_problem(JDK.java):
        pytest.skip(problem)

    class Scripted:
        totals = iter([[5, 2, 4, 0], [6, 6, 4, 0], [6, 9, 10, 0], [9, 9, 10, 0]])
        attach = close = staticmethod(lambda *_: None)
        read = totals.__next__

    probes = Probes(Scripted(), ["gc", "compiled__method__load"], usdt.libjvm_of(JDK.java), 1)
    assert list(probes.read(1, alive=True).values()) == [2 + 3, 4]
    assert list(probes.read(1, alive=True).values()) == [1 + 0, 0]
    assert list(probes.read(2, alive=True).values()) == [0, 3]  # never below 0; a rate
    assert list(probes.read(1, alive=False).values()) == [0, 0]  # a dead JVM has nothing open
