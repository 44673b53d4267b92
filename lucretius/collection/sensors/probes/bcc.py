"""Counting probes with BCC, for kernels too old for the direct route."""

import os
import platform
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from lucretius.collection.sensors.probes.usdt import Sites
from lucretius.errors import LucretiusError, require

# Where Debian and Ubuntu keep BCC's Python, and where RHEL, Fedora and SUSE do.
_PLACES = ("usr/lib/python3/dist-packages", "usr/lib*/python3.*/site-packages")
_MODULES = Path("/lib/modules")
_MAP = "BPF_PERCPU_ARRAY(counts, u64, {slots});"
# The table's own atomic_increment came with BCC 0.21, and Ubuntu 22.04 has 0.18.
_FUNCTION = """int count{slot}(void *context) {{
    int slot = {slot};
    u64 *count = counts.lookup(&slot);
    if (count) __sync_fetch_and_add(count, 1);
    return 0;
}}"""


class BccCounter:
    """A per-CPU array of counts, and for each slot a function that adds 1 to it."""

    def __init__(self, slots: int) -> None:
        require(os.geteuid() == 0, "The bcc back end needs root. Run with sudo.")
        self._bcc = load_bcc()
        lines = [_MAP.format(slots=slots), *(_FUNCTION.format(slot=n) for n in range(slots))]
        try:
            self._module = self._bcc.BPF(text="\n".join(lines).encode(), cflags=compiler_flags())
            self._functions = [
                self._module.load_func(b"count%d" % slot, self._bcc.BPF.KPROBE).fd
                for slot in range(slots)
            ]
        except Exception as error:  # BCC raises nothing narrower
            raise LucretiusError(
                f"BCC cannot load a program ({error}). It needs the kernel's headers "
                "(sudo apt install linux-headers-$(uname -r)), and in a container, --privileged."
            ) from None
        self._counts = self._module[b"counts"]
        self._probes: list[int] = []

    def attach(self, libjvm: Path, sites: Sites, pid: int) -> None:
        """Through libbcc itself, which takes file offsets and, unlike `BPF`, needs no tracefs."""
        for offset, slot in sites:
            name = f"lucretius_{pid}_{offset:x}".encode()
            where = (os.fsencode(libjvm), offset, pid, 0)
            probe = self._bcc.lib.bpf_attach_uprobe(self._functions[slot], 0, name, *where)
            require(probe >= 0, "The kernel refused BCC's probes. Use features=unprivileged.")
            self._probes.append(probe)

    def read(self) -> list[int]:
        return [self._counts.sum(slot).value for slot in range(len(self._functions))]

    def close(self) -> None:
        while self._probes:
            os.close(self._probes.pop())
        self._module.cleanup()


def load_bcc() -> Any:
    """BCC comes from the distribution. PyPI's `bcc` is another project, and has no libbcc."""
    before = sys.path.copy()
    sys.path += map(str, bcc_folders())
    try:
        return import_module("bcc.libbcc") and import_module("bcc")
    except (ImportError, OSError):
        raise LucretiusError(
            "There is no BCC. Install it: sudo apt install python3-bpfcc "
            "linux-headers-$(uname -r), or sudo dnf install python3-bcc kernel-devel."
        ) from None
    finally:
        sys.path[:] = before


def bcc_folders(root: Path = Path("/")) -> list[Path]:
    """It is plain Python over a C library, so that of another Python version serves too."""
    found = (file for place in _PLACES for file in sorted(root.glob(f"{place}/bcc/libbcc.py")))
    return [file.parents[1] for file in found]


def compiler_flags() -> list[str]:
    """Where the running kernel has no headers, any others do: counting touches no structure."""
    builds = sorted(_MODULES.glob("*/build"))
    if builds and _MODULES / platform.release() / "build" not in builds:
        build, common = builds[-1], builds[-1].with_name("source")  # Debian splits them in two
        source = str(common if common.exists() else build)
        if os.environ.setdefault("BCC_KERNEL_SOURCE", source) == source:
            patterns = ("include", "**/include/generated", "**/include/generated/uapi")
            return ["-w", *(f"-I{found}" for pattern in patterns for found in build.glob(pattern))]
    return ["-w"]
