"""The energy of a command, or of a block of Python."""

import logging
import os
import signal
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from lucretius.collection.live import without_stub
from lucretius.collection.sampling import Sampler
from lucretius.collection.sensors import Row
from lucretius.collection.sensors.processes import stat_fields
from lucretius.errors import LucretiusError
from lucretius.serving.checks import PlatformCheck
from lucretius.serving.estimates import Energy, Estimator
from lucretius.serving.sensing import joined, platform_of, rows_for, sees_only_jvms
from lucretius.traces.provenance import Provenance

FROM_KEYBOARD = (signal.SIGINT, signal.SIGQUIT)
PASSED_ON = (*FROM_KEYBOARD, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)
log = logging.getLogger(__name__)


class CannotRun(LucretiusError):
    def __init__(self, program: str, cause: OSError) -> None:
        super().__init__(f"Cannot run {program}: {cause.strerror}. Check its path and permissions.")
        self.status = 127 if isinstance(cause, FileNotFoundError) else 126  # as a shell has it


class Window:
    """The rows of one run, which is estimated afterwards so that estimating is no part of it."""

    def __init__(self, estimator: Estimator, sampler: Sampler, here: Provenance) -> None:
        self._estimator, self.sampler, self._here = estimator, sampler, here
        self._rows: list[Row] = []
        self._platforms: set[Provenance] = set()

    @contextmanager
    def recording(self) -> Iterator[None]:
        """From the sampler's `start` to the end of the block."""
        ended = threading.Event()
        with ThreadPoolExecutor(1) as thread:
            recorded = thread.submit(self._record, ended.wait)
            try:
                yield
            finally:
                ended.set()
            recorded.result()

    def trace(self) -> pd.DataFrame:
        rows = pd.DataFrame(without_stub(self._rows, self.sampler.interval))
        trace = joined(self._platforms, self._here).stamp(rows)
        return trace if self.sampler.meter else trace.drop(columns="power_source")

    def energy(self, platform_check: PlatformCheck) -> Energy:
        for platform in sorted(self._platforms, key=str) or [self._here]:
            platform_check.check(platform)
        if not self._platforms and sees_only_jvms(self._estimator.model):
            log.warning("No JVM was found, and the model sees only JVMs: it missed all the work.")
        trace = self.trace()
        if "power" in trace and not platform_check.comparable(self._here.scope):
            del trace["power"]
        return self._estimator.energy(trace, self._estimator.rows(trace))

    def _record(self, until: Callable[[float], bool]) -> None:
        for row in rows_for(self._estimator.model, self.sampler, until):
            self._rows.append(row)
            self._platforms |= {platform_of(jvm, self._here) for jvm in self.sampler.sensors.jvms}


def run_command(window: Window, argv: Sequence[str], environment: Mapping[str, str]) -> int:
    """Its exit status, as a shell gives it. It has our streams, and gets our signals."""
    sampler, early, pid = window.sampler, [], 0

    def pass_on(number: int, frame: object = None) -> None:
        if not pid:
            early.append(number)
        elif not (number in FROM_KEYBOARD and _has_the_terminal()):  # which signals both of us
            os.kill(pid, number)

    with _handling(pass_on):
        try:
            process = sampler.sensors.launch(argv, sampler.start, env=environment, close_fds=False)
        except OSError as error:
            raise CannotRun(argv[0], error) from None
        pid = process.pid
        for number in early:
            os.kill(pid, number)
        with window.recording():
            _await_exit(pid)
    status = process.wait()
    return status if status >= 0 else 128 - status


def _await_exit(pid: int) -> None:
    """It is left unreaped, since its CPU time is still to be read.

    Python runs signal handlers only in this thread, which a signal that the kernel gave to another
    does not wake. That happens after Ctrl-Z, so the wait is in short steps.
    """
    with ThreadPoolExecutor(1) as thread:
        exited = thread.submit(os.waitid, os.P_PID, pid, os.WEXITED | os.WNOWAIT)
        while not wait([exited], 0.1).done:
            pass


@contextmanager
def _handling(handler: Callable[[int, object], None]) -> Iterator[None]:
    """A signal that is ignored, as under nohup, stays ignored for the command too."""
    heeded = [number for number in PASSED_ON if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, handler) for number in heeded}
    try:
        yield
    finally:
        for number, former in before.items():
            signal.signal(number, former)


def _has_the_terminal() -> bool:
    fields = stat_fields(Path("/proc/self/stat").read_bytes())
    return int(fields[5]) == os.getpgrp()  # the foreground group of its terminal, or -1
