"""A meter's helper program, which can neither outlive us nor keep us waiting."""

import os
import selectors
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Generator, Sequence
from contextlib import suppress
from typing import IO

from lucretius.collection.meters._sampled import PATIENCE

_CHUNK, _LONGEST_LINE = 1024, 4096
_WATCHDOG = "import os; os.read(0, 1); os.killpg(0, 9)"


class Program:
    """Runs in the process group of a watchdog, with whatever it starts in turn.

    The watchdog waits on a pipe from us, and kills its group when the pipe closes, as it does
    however we end.
    """

    def __init__(self, argv: Sequence[str], with_errors: bool = False) -> None:
        self._argv, self._stderr = argv, subprocess.STDOUT if with_errors else None
        self._watchdog: subprocess.Popen[bytes] | None = None
        self._lock, self._closed = threading.Lock(), False

    def lines(self) -> Generator[str, None, None]:
        """Run it once. Raises TimeoutError if it falls silent, ChildProcessError if it fails.

        A last line with no line end may be cut off, unless it is all that a good run printed.
        """
        process = self._start()
        assert process.stdout
        rest, alone, deadline = b"", True, time.monotonic() + PATIENCE
        try:
            while chunk := _next_chunk(process.stdout, deadline):
                *whole, rest = (rest + chunk).replace(b"\r", b"\n").split(b"\n")
                if len(rest) > _LONGEST_LINE:
                    raise ChildProcessError(f"printed a line of over {_LONGEST_LINE} bytes")
                for line in filter(bytes.strip, whole):
                    alone, deadline = False, time.monotonic() + PATIENCE
                    yield line.decode(errors="replace").strip()
            if status := process.wait(max(deadline - time.monotonic(), 0)):
                raise ChildProcessError(f"ended with status {status}")
            if alone and rest.strip():
                yield rest.decode(errors="replace").strip()
        except subprocess.TimeoutExpired:
            raise TimeoutError from None
        finally:
            process.stdout.close()
            if process.returncode is None:
                self._kill_group()
                with suppress(PermissionError, subprocess.TimeoutExpired):  # as under sudo
                    process.kill()  # it may have left the group
                    process.wait(1)

    def close(self) -> None:
        self._closed = True
        self._kill_group()

    def _start(self) -> "subprocess.Popen[bytes]":
        with self._lock:
            if self._closed:
                raise ChildProcessError("was closed")
            self._watchdog = self._watchdog or subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _WATCHDOG],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                process_group=0,
            )
            return subprocess.Popen(
                self._argv,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
                process_group=self._watchdog.pid,
            )

    def _kill_group(self) -> None:
        with self._lock:
            if self._watchdog:
                with self._watchdog, suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._watchdog.pid, signal.SIGKILL)  # not yet waited for, so ours
            self._watchdog = None


def _next_chunk(output: IO[bytes], deadline: float) -> bytes:
    with selectors.PollSelector() as selector:
        selector.register(output, selectors.EVENT_READ)
        if (seconds := deadline - time.monotonic()) <= 0 or not selector.select(seconds):
            raise TimeoutError
    chunk = os.read(output.fileno(), _CHUNK)
    if len(chunk) == _CHUNK:
        time.sleep(0.02)  # a program that prints without pause must not starve the collection
    return chunk
