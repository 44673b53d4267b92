"""Starting a command, held between fork and exec until its probes are in place."""

import os
import socket
import subprocess
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any


def popen_held(
    argv: Sequence[str | Path], prepare: Callable[[int], None], **options: Any
) -> "subprocess.Popen[Any]":
    """`Popen`, which runs the command only once `prepare(pid)` has returned, and not if it fails.

    `Popen` itself returns only after the exec, so `prepare` runs in another thread.
    """
    callers_step = options.pop("preexec_fn", None)
    ours, theirs = socket.socketpair()

    def hold() -> None:  # in the child
        ours.close()
        if callers_step:
            callers_step()
        theirs.send(str(os.getpid()).encode())
        if not theirs.recv(1):
            os._exit(1)

    def release() -> None:
        with ours:
            if pid := ours.recv(32):
                prepare(int(pid))
                ours.send(b"!")

    with ThreadPoolExecutor(1) as helper:
        released = helper.submit(release)
        with theirs:
            process = subprocess.Popen(argv, preexec_fn=hold, **options)
        if failure := released.exception():
            process.communicate()
            raise failure
    return process
