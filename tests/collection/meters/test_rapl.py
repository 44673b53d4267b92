"""On powercap folders as the kernel lays them out. Comments name the reports of each fault."""

import random
import threading
from contextlib import ExitStack, closing

import pytest

from lucretius.collection.meters import auto, open_meter
from lucretius.errors import LucretiusError
from tests.collection.support import as_a_user_in, wait_for

RANGE = 262_143_328_850


@pytest.fixture
def powercap(write, tmp_path, clock):
    class Powercap:
        def __init__(self):
            self.zones = {}

        def add(self, zone, name, watts, start=0, size=RANGE, kind="intel-rapl"):
            folder = f"sys/class/powercap/{kind}:{zone}"
            self.zones[folder] = [watts, start, size]
            write(f"{folder}/name", name)
            write(f"{folder}/max_energy_range_uj", size)
            return write(f"{folder}/energy_uj", start)

        def run(self, seconds):
            for folder, zone in self.zones.items():
                zone[1] = (zone[1] + round(zone[0] * seconds * 1e6)) % zone[2]
                write(f"{folder}/energy_uj", zone[1])
            clock.now += seconds

        def open(self, kind="rapl", **options):
            meter = open_meter(kind, root=tmp_path, clock=clock, **options)
            return opened.enter_context(closing(meter))

        def measure(self, **options):
            meter = self.open(**options)
            self.run(2)
            return meter.read(), meter.scope

    with ExitStack() as opened:
        yield Powercap()


def test_each_zone_unwraps_by_its_own_range(powercap):  # powerjoular 45
    powercap.add("0", "package-0", 50, start=RANGE - 10**6)
    powercap.add("0:0", "dram", 8, start=65_712_999_000, size=65_712_999_613)
    assert powercap.measure() == (58, "package+dram")


def test_any_run_of_wraps_gives_the_true_watts(powercap):
    rng = random.Random(0)
    powercap.add("0", "package-0", 400, rng.randrange(RANGE))
    powercap.add("1", "package-1", 350, size=RANGE // 4)
    meter = powercap.open()
    for _ in range(150):
        powercap.run(rng.uniform(0.05, 30))
        assert meter.read() == pytest.approx(750)


def test_a_window_longer_than_a_wrap_is_polled_in_between(powercap):  # zeus 91
    powercap.add("0", "package-0", 1000, size=200 * 10**6)  # wraps in 0.2 s
    meter = powercap.open()
    rapl = meter.meter
    for _ in range(6):
        with rapl._lock:
            powercap.run(0.09)
        wait_for(lambda: rapl._polled_at == rapl._clock())
    assert meter.read() == pytest.approx(1000)


def test_a_window_that_may_hide_a_wrap_is_dropped(powercap):  # as after a suspend
    powercap.add("0", "package-0", 100)
    meter = powercap.open()
    powercap.run(3000)
    assert meter.read() is None


def test_a_reset_or_a_wrap_of_unknown_range_is_dropped_and_counted(powercap, caplog):
    counter = powercap.add("0", "package-0", 50, start=RANGE - 10**6)  # codecarbon 1321
    counter.with_name("max_energy_range_uj").unlink()
    powercap.add("1", "package-1", 50, start=10**10)
    meter = powercap.open()
    powercap.run(1)
    assert meter.read() is None
    powercap.zones["sys/class/powercap/intel-rapl:1"][1] = 0
    powercap.run(1)
    assert meter.read() is None
    powercap.run(1)
    assert meter.read() == 100
    meter.close()
    assert "2 of 3 readings" in caplog.text


def test_zones_that_overlap_are_not_added(powercap):  # codecarbon 950, kepler 156
    powercap.add("0", "package-0", 4)
    powercap.add("0:0", "core", 2.5)
    powercap.add("0:1", "uncore", 0.5)
    powercap.add("0:2", "dram", 1)
    powercap.add("1", "psys", 9.6)
    assert powercap.measure() == (5, "package+dram")
    assert powercap.measure(scope="platform") == (9.6, "platform")


def test_mmio_repeats_the_package(powercap):  # node_exporter 2147
    for kind in ("intel-rapl", "intel-rapl-mmio"):
        powercap.add("0", "package-0", 20, kind=kind)
        powercap.add("0:0", "dram", 2, kind=kind)
    assert powercap.measure() == (22, "package+dram")


@pytest.mark.parametrize(("vendor", "watts"), [("AuthenticAMD", 136), ("GenuineIntel", 272)])
def test_amd_dies_mirror_their_socket(powercap, write, vendor, watts):  # codecarbon 1274
    write("proc/cpuinfo", f"processor\t: 0\nvendor_id\t: {vendor}")
    for zone in range(4):
        powercap.add(zone, f"package-{zone // 2}-die-{zone % 2}", 68)
    assert powercap.measure() == (watts, "package")


def test_every_socket_has_its_own_dram(powercap):  # siomon 70; ids are hexadecimal
    for socket in range(12):
        powercap.add(f"{socket:x}", f"package-{socket}", 100)
        powercap.add(f"{socket:x}:{socket % 2}", "dram", 10)
        powercap.add(f"{socket:x}:{1 - socket % 2}", "core", 70)
    assert powercap.measure() == (1320, "package+dram")


def test_absent_is_told_from_forbidden(powercap, tmp_path):  # pyJoules 13
    with pytest.raises(LucretiusError, match=r"no RAPL.*modprobe"):
        powercap.open()
    powercap.add("0", "package-0", 50).chmod(0)
    with as_a_user_in(tmp_path), pytest.raises(LucretiusError, match=r"only root.*sudo chmod"):
        open_meter("rapl", root=".")


@pytest.mark.parametrize("fault", ["gone", "empty", "stuck"])
def test_a_counter_that_fails_is_missing_and_not_zero(powercap, clock, fault):  # scaphandre 373
    counter = powercap.add("0", "package-0", 50, start=10**6)
    meter = powercap.open()
    clock.now += 1
    if fault != "stuck":
        counter.unlink() if fault == "gone" else counter.write_text("")
    assert meter.read() is None


def test_a_millisecond_is_too_short_to_measure(powercap):  # smartwatts-formula 26
    powercap.add("0", "package-0", 500)
    meter = powercap.open()
    powercap.run(0.001)
    assert meter.read() is None


def test_without_psys_there_is_no_platform_scope(powercap):
    powercap.add("0", "package-0", 50)
    with pytest.raises(LucretiusError, match="no psys"):
        powercap.open(scope="platform")


def test_one_package_that_stands_still_does_not_halve_the_watts(powercap):
    powercap.add("0", "package-0", 50)
    powercap.add("1", "package-1", 0)
    assert powercap.measure()[0] is None


def test_a_masked_powercap_gets_the_remedy_for_containers(tmp_path):
    link = tmp_path / "sys/class/powercap/intel-rapl:0"
    link.parent.mkdir(parents=True)
    link.symlink_to("../../devices/virtual/powercap/intel-rapl/intel-rapl:0")
    with pytest.raises(LucretiusError, match=r"hidden.*meter\.root=/host"):
        open_meter("rapl", root=tmp_path)


def test_auto_passes_over_a_counter_that_never_moves(powercap, write, tmp_path):
    powercap.add("0", "package-0", 50, start=10**6)
    with pytest.raises(LucretiusError, match="No power meter"):
        open_meter("auto", root=tmp_path)
    write("sys/class/hwmon/hwmon0/name", "power_meter")
    write("sys/class/hwmon/hwmon0/power1_average", 277_000_000)
    with closing(open_meter("auto", root=tmp_path)) as meter:
        assert meter.read() == 277


def test_auto_takes_a_counter_that_moves(powercap, tmp_path, monkeypatch):
    monkeypatch.setattr(auto, "_SECONDS_TO_MOVE", 60)  # the thread may be kept waiting
    powercap.add("0", "package-0", 50)
    opened = threading.Event()

    def count():
        while not opened.wait(0.005):
            powercap.run(0.005)

    counting = threading.Thread(target=count)
    counting.start()
    try:
        with closing(open_meter("auto", root=tmp_path)) as meter:
            assert meter.name == "rapl"
    finally:
        opened.set()
        counting.join()
