"""Starting a command, held before its exec until its probes are in place.

No Python can safely run between fork and exec in a program with threads. So the new process first
runs this file, which waits, and then becomes the command under the same pid.
"""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

_IDENTITY = ("user", "group", "extra_groups")  # changed last: that user may not reach our Python


def popen_held(
    argv: Sequence[str | Path], prepare: Callable[[int], None], **options: Any
) -> "subprocess.Popen[Any]":
    """`Popen`, which runs the command only once `prepare(pid)` has returned without error."""
    order = {name: options.pop(name) for name in _IDENTITY if name in options}
    order |= {"argv": list(map(str, argv)), "env": dict(options.get("env") or os.environ)}
    (its_orders, orders), (replies, its_replies) = os.pipe(), os.pipe()
    kept = [its_orders, its_replies, *options.pop("pass_fds", ())]
    if not options.pop("close_fds", True):
        kept += _inheritable()
    with os.fdopen(orders, "w") as ordering, os.fdopen(replies, "rb", buffering=0) as replying:
        try:
            holder = [sys.executable, "-I", "-S", __file__, str(its_orders), str(its_replies)]
            process = subprocess.Popen(holder, pass_fds=kept, **options)
        finally:
            os.close(its_orders)
            os.close(its_replies)
        try:
            replying.read(1)
            prepare(process.pid)
            json.dump(order, ordering)
            ordering.close()
            if failure := replying.read():
                raise OSError(int(failure), os.strerror(int(failure)), str(argv[0]))
        except BaseException:
            with process:
                process.kill()
            raise
    return process


def _inheritable() -> list[int]:
    numbers = [int(path.name) for path in Path("/proc/self/fd").iterdir()]
    still_open = [n for n in numbers if n > 2 and os.path.lexists(f"/proc/self/fd/{n}")]
    return [number for number in still_open if os.get_inheritable(number)]


def _hold(orders: int, replies: int) -> None:
    os.set_inheritable(replies, False)  # so that a successful exec closes it
    os.write(replies, b"!")
    with os.fdopen(orders) as file:
        order = json.loads(file.read() or sys.exit(1))
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # which Python ignores
        signal.signal(number, signal.SIG_DFL)
    try:
        if "user" in order:
            os.setgroups(order["extra_groups"])
            os.setgid(order["group"])
            os.setuid(order["user"])
        os.execvpe(order["argv"][0], order["argv"], order["env"])
    except OSError as error:
        os.write(replies, str(error.errno).encode())


if __name__ == "__main__":
    _hold(*map(int, sys.argv[1:]))
