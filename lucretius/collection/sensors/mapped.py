"""Opening the files that another process has mapped. Its user may have put anything at a path."""

import errno
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePath

LARGEST_MAPS = 64 << 20  # bytes
_DELETED = " (deleted)"


@dataclass(frozen=True)
class MappedFile:
    """A line of /proc/PID/maps."""

    pid: int
    start: int
    end: int
    path: str  # as the process sees it
    deleted: bool

    @contextmanager
    def opened(self) -> Iterator[Path]:
        """A path that leads to this regular file during the block, whatever is renamed meanwhile.

        An O_PATH descriptor opens nothing, so a FIFO cannot block us and no device is touched.
        """
        handle = self._locate()
        try:
            if not stat.S_ISREG(os.fstat(handle).st_mode):
                raise OSError(errno.EINVAL, "Not a regular file", self.path)
            yield Path(f"/proc/self/fd/{handle}")
        finally:
            os.close(handle)

    def _locate(self) -> int:
        try:  # the very file, even if it was deleted, but only root may ask
            return os.open(f"/proc/{self.pid}/map_files/{self.start:x}-{self.end:x}", os.O_PATH)
        except OSError:
            if self.deleted:
                raise
        # The kernel shows paths with their links resolved, so any link here was made afterwards.
        handle = os.open(f"/proc/{self.pid}/root", os.O_PATH)
        for name in PurePath(self.path).parts[1:]:
            folder = handle
            try:
                handle = os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=folder)
            finally:
                os.close(folder)
        return handle


def libjvm_in(pid: int) -> MappedFile | None:
    return _find(pid, "/libjvm.so", r"/libjvm\.so")


def hsperfdata_in(pid: int) -> MappedFile | None:
    """Its own file, named for its pid in its own namespace. A jstat also maps its target's."""
    with suppress(OSError):
        status = Path(f"/proc/{pid}/status").read_bytes()
        own = re.search(rb"^NSpid:.*\s(\d+)$", status, re.MULTILINE)
        return _find(pid, "/hsperfdata_", rf"/hsperfdata_[^/]*/{int(own[1]) if own else pid}")
    return None


def _find(pid: int, hint: str, ending: str) -> MappedFile | None:
    try:
        with Path(f"/proc/{pid}/maps").open("rb") as file:
            maps = os.fsdecode(b"".join(file.readlines(LARGEST_MAPS)))
    except OSError:
        return None
    for line in maps.split("\n") if hint in maps else ():
        if hint in line and re.search(f"{ending}$", line.removesuffix(_DELETED)):
            addresses, *_, path = line.split(maxsplit=5)
            start, end = (int(address, 16) for address in addresses.split("-"))
            return MappedFile(pid, start, end, path.removesuffix(_DELETED), path.endswith(_DELETED))
    return None
