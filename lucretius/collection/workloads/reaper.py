"""Ends the processes that we started, even after we were killed ourselves.

A small process of its own waits for our end of a pipe to close. Our processes are known by their
pids, by descent, and by a mark in the environment, which survives the death of their parents.
"""

import os
import subprocess
import sys
import uuid
from collections.abc import Iterable
from contextlib import suppress
from typing import Self

import psutil

MARK = "LUCRETIUS_OWNER"


class Reaper:
    def __init__(self) -> None:
        self._owner = uuid.uuid4().hex
        reading, self._pipe = os.pipe()
        self._process = subprocess.Popen(
            [sys.executable, "-P", __file__, self._owner],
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
        _kill(self.mark(group)[MARK], running)
        process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        os.close(self._pipe)
        self._process.wait()


def _kill(mark: str, known: Iterable[psutil.Process]) -> None:
    killed: set[psutil.Process] = set()
    while found := {*known, *_marked(mark)} - killed:  # again, for any that forked meanwhile
        for process in list(found):
            with suppress(psutil.Error):
                found.update(process.children(recursive=True))
        for process in found:
            with suppress(psutil.Error):
                process.kill()
        killed |= found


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
    _kill(sys.argv[1], adopted)
