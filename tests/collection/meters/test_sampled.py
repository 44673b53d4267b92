"""hwmon, IPMI and commands. Comments name the reports of each fault."""

import subprocess
import sys
import threading
from contextlib import closing
from itertools import product
from operator import length_hint

import psutil
import pytest

from lucretius.collection.meters import Checked, _program, open_meter
from lucretius.collection.meters._sampled import PATIENCE, Sampled
from lucretius.errors import LucretiusError
from tests.collection.support import alive, as_a_user_in, wait_for

ACPI = "sys/class/hwmon/hwmon1/device"


def first_reading(kind, **arguments):
    with closing(open_meter(kind, **arguments)) as meter:
        return meter.read(), meter.scope


@pytest.fixture
def acpi(write):
    write("sys/class/hwmon/hwmon0/name", "amdgpu")
    write("sys/class/hwmon/hwmon0/power1_input", 15_000_000)
    write(f"{ACPI}/name", "power_meter")
    write(f"{ACPI}/power1_average_interval", 1000)
    return write(f"{ACPI}/power1_average", 277_000_000)


def test_hwmon_reads_the_platform_and_not_a_graphics_card(acpi, tmp_path, caplog):
    assert first_reading("hwmon", root=tmp_path) == (277, "platform")  # scaphandre 201
    assert first_reading("auto", root=tmp_path) == (277, "platform")
    assert not caplog.text
    assert first_reading("hwmon", root=tmp_path, device="amdgpu") == (15, "component")
    assert "not known to cover the machine" in caplog.text
    assert first_reading("hwmon", root=tmp_path, device="amdgpu", scope="wall") == (15, "wall")
    acpi.unlink()
    with pytest.raises(LucretiusError, match="No power meter"):
        open_meter("auto", root=tmp_path)


def test_graces_sockets_are_added_and_its_gpu_is_left_out(write, tmp_path):
    parts = {"Module": 700, "Grace": 120, "CPU": 90, "SysIO": 1}
    for number, (socket, part) in enumerate(product((0, 1), parts)):
        folder = f"sys/class/hwmon/hwmon{number}/device"
        write(f"{folder}/name", "power_meter")
        write(f"{folder}/power1_oem_info", f"{part} Power Socket {socket}")
        write(f"{folder}/power1_average", (parts[part] + socket) * 10**6)
    assert first_reading("auto", root=tmp_path) == (241, "package+dram")
    for label, watts in [("Module Power Socket 1", 701), ("grace power socket 0", 120)]:
        assert first_reading("hwmon", root=tmp_path, device=label) == (watts, "component")
    write("sys/class/hwmon/hwmon1/device/power1_average", 0)
    with pytest.raises(LucretiusError, match="reads 0 W"):
        open_meter("hwmon", root=tmp_path)


def test_energy_counters_give_watts_even_if_they_move_less_often_than_rows(write, tmp_path, clock):
    def count(joules):
        for number, label in enumerate(["Ecore000", "Esocket0", "Esocket1"], 1):
            write(f"sys/class/hwmon/hwmon0/energy{number}_label", label)
            write(f"sys/class/hwmon/hwmon0/energy{number}_input", joules * 10**6)

    write("sys/class/hwmon/hwmon0/name", "amd_energy")
    count(1000)
    with closing(open_meter("hwmon", root=tmp_path, clock=clock)) as meter:
        rows = []
        for joules in (1080, 1080, 1240, 5, 85):  # with a pause and a reset
            clock.now += 1
            count(joules)
            rows.append(meter.read())
    assert (rows, meter.scope) == ([160, None, 160, None, 160], "package")


def test_hwmon_lists_the_sensors_to_choose_from(acpi, write, tmp_path):
    with pytest.raises(LucretiusError, match="hwmon0/amdgpu/power1 or hwmon1/power_meter/power1"):
        open_meter("hwmon", root=tmp_path, device="ina226")
    write(f"{ACPI}/power2_average", 5_000_000)
    with pytest.raises(LucretiusError, match="several"):
        open_meter("hwmon", root=tmp_path)
    assert first_reading("hwmon", root=tmp_path, device="power_meter/power2")[0] == 5


def test_acpis_error_value_is_no_reading(acpi, write, tmp_path):  # lm-sensors 460
    with closing(open_meter("hwmon", root=tmp_path, every=0.01)) as meter:
        write(f"{ACPI}/power1_average", 4_294_967_295_000)
        readings = []
        wait_for(lambda: readings.append(meter.read()) or readings[-1] is None)
        assert set(readings) <= {277, None}
        write(f"{ACPI}/power1_average", 80_000_000)
        wait_for(lambda: meter.read() == 80)
    write(f"{ACPI}/power1_average", 4_294_967_295_000)
    with pytest.raises(LucretiusError, match="no running machine draws"):
        open_meter("hwmon", root=tmp_path)


def test_a_meter_slower_than_the_interval_is_warned_of(acpi, write, tmp_path, caplog):
    write(f"{ACPI}/power1_average_interval", 60_000)  # kepler 644
    first_reading("hwmon", root=tmp_path)
    assert "averages over 60 s" in caplog.text


def test_a_forbidden_sensor_gets_its_remedy(acpi, tmp_path):
    acpi.chmod(0)
    with as_a_user_in(tmp_path), pytest.raises(LucretiusError, match="sudo chmod"):
        open_meter("hwmon", root=".")


@pytest.fixture
def ipmitool(write):
    def answering(watts, state="activated"):
        reply = write(
            "reply",
            f"\n    Instantaneous power reading:              {watts:8d} Watts\n"
            "    Minimum during sampling period:                  6 Watts\n"
            "    Maximum during sampling period:                304 Watts\n"
            "    Average power reading over sample period:       49 Watts\n"
            "    IPMI timestamp:                           Thu Feb 15 08:36:01 2024\n"
            "    Sampling period:                          02589411 Seconds.\n"
            f"    Power reading state is:                   {state}\n",
        )
        return ["sh", "-c", 'test "$*" = "dcmi power reading" && cat "$0"', str(reply)]

    return answering


def test_ipmi_gives_the_instantaneous_reading(ipmitool, caplog):
    assert first_reading("ipmi", command=ipmitool(235)) == (235, "platform")
    assert not caplog.text


def test_a_deactivated_bmc_is_warned_of_and_zero_is_refused(ipmitool, caplog):
    assert first_reading("ipmi", command=ipmitool(235, "deactivated"))[0] == 235
    assert "deactivated" in caplog.text  # phosphor-host-ipmid 167
    with pytest.raises(LucretiusError, match="reads 0 W"):
        open_meter("ipmi", command=ipmitool(0, "deactivated"))


def test_ipmi_tells_why_it_cannot_read(tmp_path):
    with pytest.raises(LucretiusError, match="no IPMI device"):
        open_meter("ipmi", root=tmp_path)
    with pytest.raises(LucretiusError, match="failed: Invalid command"):
        open_meter("ipmi", command=["sh", "-c", "echo Invalid command >&2; exit 1"])


@pytest.mark.parametrize("text", ["42.5", " 42.5 W", "4.25e1 watts"])
def test_a_command_prints_watts(text):
    assert first_reading("command", command=["echo", text]) == (42.5, "wall")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["echo", "42.5 kW"], "printed '42.5 kW'"),
        (["echo", "42,5"], "printed '42,5'"),
        (["echo", "nan"], "printed 'nan'"),
        (["echo", "-3"], "reads -3 W"),
        (["echo", "1.2.3"], "printed '1.2.3'"),
        (["echo", "65535"], "error value"),
        (["false"], "status 1"),
        (["true"], "printed nothing"),
        (["sh", "-c", "printf 4; exit 3"], "status 3"),
        (["head", "-c", "9000", "/dev/zero"], "a line of over 4096 bytes"),
        (["no-such-program", "s3cret"], r"names no program in \['no-such-program'\]\."),
        ([], "names no program"),
    ],
)
def test_a_command_that_gives_no_watts_is_refused(command, message):
    with pytest.raises(LucretiusError, match=message):
        open_meter("command", command=command)


def test_a_command_may_stream_and_ends_with_the_meter():
    script = "import time\nprint(7, flush=True)\ntime.sleep(600)"
    before = set(psutil.Process().children())
    with closing(open_meter("command", command=[sys.executable, "-c", script])) as meter:
        started = set(psutil.Process().children()) - before
        assert meter.read() == 7
    assert started
    wait_for(lambda: not any(map(alive, started)))


@pytest.mark.parametrize("ending", ["close", "kill"])
def test_what_a_command_started_ends_however_we_do(ending):
    script = """if True:
        from lucretius.collection.meters import open_meter
        meter = open_meter("command", command=["sh", "-c", "sleep 600 & echo 7; wait"])
        print(flush=True)
        input(), meter.close(), input()
    """
    with subprocess.Popen([sys.executable, "-c", script], stdin=-1, stdout=-1, bufsize=0) as owner:
        try:
            owner.stdout.readline()
            started = psutil.Process(owner.pid).children(recursive=True)
            assert len(started) == 3  # the watchdog, sh and sleep
            owner.kill() if ending == "kill" else owner.stdin.write(b"\n")
            wait_for(lambda: not any(map(alive, started)))
        finally:
            owner.kill()


@pytest.mark.parametrize("script", ["exec sleep 600", "exec >&-; exec sleep 600", "yes ''"])
def test_a_command_that_falls_silent_is_ended(script, monkeypatch):
    monkeypatch.setattr(_program, "PATIENCE", 0.1)
    before = set(psutil.Process().children())
    with pytest.raises(LucretiusError, match="printed no line"):
        open_meter("command", command=["sh", "-c", script])
    wait_for(lambda: not any(map(alive, set(psutil.Process().children()) - before)))


def test_a_command_that_hangs_is_run_again(monkeypatch, tmp_path):
    monkeypatch.setattr(_program, "PATIENCE", 0.3)
    script = 'if [ -e "$0" ]; then echo 9; else : > "$0"; exec sleep 600; fi'
    with closing(_program.Program(["sh", "-c", script, tmp_path / "ran"])) as program:
        while not (tmp_path / "ran").exists():
            with pytest.raises(TimeoutError):
                next(program.lines())
        monkeypatch.undo()
        assert list(program.lines()) == ["9"]


@pytest.mark.parametrize(
    ("output", "lines"),
    [("245\\n251\\n2", ["245", "251"]), ("245", ["245"]), ("245\\r\\n\\r251\\r", ["245", "251"])],
)
def test_a_last_line_that_may_be_cut_off_is_not_read(output, lines):
    with closing(_program.Program(["printf", output])) as program:
        assert list(program.lines()) == lines


def test_a_slow_answer_is_warned_of_with_the_interval_to_use(clock, caplog):
    def ask():
        clock.now += 4.2
        return [300]

    Checked(Sampled("bmc", "platform", ask, every=60, clock=clock), interval=10).close()
    assert not caplog.text
    Checked(Sampled("bmc", "platform", ask, every=60, clock=clock), interval=1).close()
    assert "takes 4.2 s to answer" in caplog.text
    assert "raise interval= to 6" in caplog.text


def test_a_quick_meters_last_reading_goes_stale_soon(clock):
    given, over = threading.Event(), threading.Event()

    def ask():
        for watts in (50, 65535, 70):
            clock.now += 1
            yield watts
        given.set()
        over.wait()

    with closing(Sampled("quick", "wall", ask, clock=clock)) as meter:
        given.wait()
        assert meter.read() == 60
        clock.now += 4
        assert meter.read() is None
    over.set()


def test_a_row_is_the_mean_of_its_readings_and_an_old_one_goes_stale(clock):
    given, over = threading.Event(), threading.Event()

    def ask():
        yield from (10, 20, 60)
        given.set()
        over.wait()

    with closing(Sampled("slow", "wall", ask, clock=clock)) as meter:
        given.wait()
        assert [meter.read(), meter.read()] == [30, 60]
        clock.now += PATIENCE
        assert meter.read() is None
    over.set()


def test_any_error_of_a_reader_is_a_missing_reading_and_polling_goes_on():
    answers, recovered = iter([["40"], [], ["100"]]), threading.Event()

    def ask():
        yield float(next(answers, ["100"])[0])
        if not length_hint(answers):
            recovered.set()

    with closing(Sampled("file", "wall", ask, every=0.001)) as meter:
        assert recovered.wait(30)
        assert meter.read() >= 70
