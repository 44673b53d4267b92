"""Ends the processes that we started, even after we were killed ourselves.

A small process of its own waits for our end of a pipe to close. Our processes are known by their
pids, by descent, and by a mark in the environment, which survives the death of their parents.

A process that has started a session of its own is left running. That is how a daemon detaches
itself, and others may rely on it, as they do on Gradle's and Maven's.
"""

import os
import re
import subprocess
import sys
import uuid
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Self

import psutil

MARK = "LUCRETIUS_OWNER"
_WHOLE_MARK = re.compile(r"[0-9a-f]{32}(-\d+-)?")


class Reaper:
    def __init__(self) -> None:
        self._owner = uuid.uuid4().hex
        reading, self._pipe = os.pipe()
        self._process = subprocess.Popen(
            [sys.executable, "-P", __file__, self._owner, str(os.getsid(0))],
            stdin=reading,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )
        os.close(reading)

    def mark(self, group: int) -> dict[str, str]:
        """For the environment of a process that is about to be started."""
        return {MARK: f"{self._owner}-{group}-"}

    def adopt(self, pid: int) -> None:
        os.write(self._pipe, b"%d\n" % pid)

    def kill(self, group: int, process: "subprocess.Popen[bytes]") -> None:
        running = [psutil.Process(process.pid)] if process.poll() is None else []
        _kill(self.mark(group)[MARK], running, os.getsid(0))
        process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        os.close(self._pipe)
        self._process.wait()


def _kill(mark: str, started: Sequence[psutil.Process], session: int) -> None:
    if not _WHOLE_MARK.fullmatch(mark):  # a shorter one would match others' processes, or all
        raise ValueError(f"{mark!r} is no reaper's mark.")
    sessions = {session, *(process.pid for process in started if process.is_running())}
    seen: set[psutil.Process] = set()
    while found := {*started, *_marked(mark)} - seen:  # again, for any that forked meanwhile
        for process in list(found):
            with suppress(psutil.Error):
                found.update(process.children(recursive=True))
        for process in found:
            with suppress(psutil.Error, OSError):
                if os.getsid(process.pid) in sessions:
                    process.kill()
        seen |= found


def _marked(mark: str) -> Iterable[psutil.Process]:
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            if (process := psutil.Process(pid)).environ().get(MARK, "").startswith(mark):
                yield process


if __name__ == "__main__":
    adopted = []
    for line in sys.stdin:
        with suppress(psutil.Error):
            adopted.append(psutil.Process(int(line)))
    _kill(sys.argv[1], adopted, int(sys.argv[2]))
