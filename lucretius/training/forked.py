"""Work on a second core. Threads would not do: half of it is Python, which runs one at a time."""

import json
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import Any, Self


class Forked:
    """Starts `work` in a copy of this process. What it returns must be plain JSON data.

    Where that is unsafe or useless, or the copy fails, `result` does the work itself. So errors are
    raised there, and only the time differs.
    """

    def __init__(self, work: Callable[[], Any], wanted: bool = True) -> None:
        self._work, self._pid = work, 0
        if wanted and _can_fork():
            reading, writing = os.pipe()
            parent = os.getpid()
            if not (pid := os.fork()):
                try:
                    end_with(parent)
                    with os.fdopen(writing, "w") as pipe:
                        pipe.write(json.dumps(work()))
                    os._exit(0)
                finally:
                    os._exit(1)
            os.close(writing)
            self._pid, self._pipe = pid, os.fdopen(reading)

    def result(self) -> Any:
        if self._pid:
            text = self._pipe.read()
            if self._wait() == 0:
                return json.loads(text)
        return self._work()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pid:
            os.kill(self._pid, signal.SIGTERM)  # which lets it remove what it was writing
            self._wait()

    def _wait(self) -> int:
        self._pipe.close()
        pid, self._pid = self._pid, 0
        return os.waitpid(pid, 0)[1]


def end_with(parent: int) -> None:
    """End this process once its parent has gone, even by `kill -9`."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _can_fork() -> bool:
    """A lock that another thread holds would stay locked in the copy."""
    alone = threading.active_count() == 1
    return sys.platform == "linux" and alone and len(os.sched_getaffinity(0)) > 1
