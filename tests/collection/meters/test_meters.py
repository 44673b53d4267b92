"""What holds for every meter, and the simulated one."""

import os
import random
import re
import sys
from pathlib import Path

import pytest

from lucretius.collection import meters
from lucretius.collection.meters import Checked, Meter, open_meter
from lucretius.collection.meters.simulated import Profile
from lucretius.errors import LucretiusError


class Scripted(Meter):
    name, scope = "scripted", "wall"

    def __init__(self, readings):
        self.read = iter(readings).__next__


def test_impossible_watts_are_missing(caplog):  # smartwatts-formula 26
    readings = [0, -5, 1e6, float("nan"), float("inf")] * 2
    meter = Checked(Scripted([*readings, 80]), interval=1)
    assert [meter.read() for _ in range(11)] == [None] * 10 + [80]
    assert "has stopped giving readings" in caplog.text
    meter.close()
    assert "10 of 11 readings" in caplog.text


def test_a_meter_that_repeats_itself_is_warned_of_once(caplog):  # kepler 644
    meter = Checked(Scripted([200] * 60 + [210] * 60), interval=1)
    assert sum(meter.read() for _ in range(120)) == 60 * 410
    assert caplog.text.count("raise interval=") == 1


def test_a_vm_has_no_meter_and_is_never_given_a_simulated_one(tmp_path):  # scaphandre 142
    with pytest.raises(LucretiusError, match="meter=none"):
        open_meter("auto", root=tmp_path)
    assert open_meter("none") is None


@pytest.mark.parametrize(
    ("kind", "arguments", "message"),
    [
        ("plug", {}, "Choose auto, command, hwmon"),
        ("_sampled", {}, "no meter of kind"),
        ("redfish", {}, "needs meter.url"),
        ("rapl", {"url": "x"}, "takes no meter.url"),
        ("command", {"command": ["true"], "scope": "cpu"}, "no meter.scope=cpu"),
        ("simulated", {"profile": {"idle": 50, "peak": 40}}, "idle <= idle"),
        ("simulated", {"profile": {"top": 50}}, "has only idle"),
    ],
)
def test_bad_settings_are_refused(kind, arguments, message):
    with pytest.raises(LucretiusError, match=re.escape(message)):
        open_meter(kind, **arguments)


def test_the_manuals_new_meter_is_one_file(tmp_path, write, monkeypatch):
    manual = (Path(__file__).parents[3] / "docs/meters.md").read_text()
    write("battery.py", re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    write("sys/class/power_supply/BAT0/power_now", 12_500_000)
    monkeypatch.setattr(meters, "__path__", [*meters.__path__, str(tmp_path)])
    meter = open_meter("battery", root=tmp_path)
    del sys.modules[f"{meters.__name__}.battery"]
    assert (meter.read(), meter.power_source) == (12.5, "measured")
    meter.close()


def test_simulated_watts_follow_the_documented_function():
    profile, rng = Profile(idle=30, peak=110, curve=0.5, wake=10, noise=0), random.Random()
    watts = [profile.watts(load, rng) for load in (0, 0.04, 0.25, 1)]
    assert watts == pytest.approx([30, 30 + 4 + 14, 30 + 10 + 35, 110])


def test_simulated_watts_are_seeded_and_labelled(clock):
    def readings(seed):
        meter = open_meter(
            "simulated", seed=seed, busy=lambda: clock() * os.cpu_count(), clock=clock
        )
        assert meter.power_source == "simulated"
        for _ in range(5):
            clock.now += 1
            yield meter.read()

    assert list(readings(1)) == list(readings(1)) != list(readings(2))
    assert list(readings(1)) == pytest.approx([110] * 5, rel=0.05)
