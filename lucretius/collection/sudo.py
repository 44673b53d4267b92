"""Under sudo, the user's application and the user's files stay the user's."""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any


def caller() -> tuple[int, int] | None:
    """The user and group who called sudo, if it made us root."""
    user, group = (os.environ.get(name, "") for name in ("SUDO_UID", "SUDO_GID"))
    if user.isdecimal() and group.isdecimal() and int(user) and os.geteuid() == 0:
        return int(user), int(group)
    return None


def as_caller(environment: Mapping[str, str], as_root: bool = False) -> dict[str, Any]:
    """The options, `env` among them, with which `Popen` starts a command as that user."""
    if as_root or not (ids := caller()):
        return {"env": dict(environment)}
    import pwd  # not on every system

    user, group = ids
    own, groups = {}, [group]
    with suppress(KeyError):  # a container may not list the user
        account = pwd.getpwuid(user)
        own = {"HOME": account.pw_dir, "USER": account.pw_name, "LOGNAME": account.pw_name}
        groups = os.getgrouplist(account.pw_name, group)
    kept = {name: value for name, value in environment.items() if not name.startswith("SUDO_")}
    return {"env": kept | own, "user": user, "group": group, "extra_groups": groups}


@contextmanager
def handing_back(*paths: Path) -> Iterator[None]:
    """What the block makes at or under these paths, and the folders above, becomes the caller's.

    What was there before keeps its owner, and so does all in a folder that is not the caller's, so
    `out=/etc` gives nothing of the system's away.
    """
    if not (ids := caller()):
        yield
        return
    tops = [_highest_missing(path.resolve()) for path in paths]
    before = {(name, status.st_ino) for name, _, status in _entries(tops)}
    try:
        yield
    finally:
        for name, folder, status in _entries(tops):
            theirs = folder is None or os.fstat(folder).st_uid == ids[0]
            if theirs and (name, status.st_ino) not in before:
                _give(name, folder, status)


def hand_over(folder: Path) -> None:
    """All of a folder of our own making, so that a command can work in it as the caller."""
    for entry in _entries([folder]) if caller() else ():
        _give(*entry)


def _give(name: str, folder: int | None, status: os.stat_result) -> None:
    """A hard link may be to anything, so a file with two names is left alone."""
    single = stat.S_ISDIR(status.st_mode) or status.st_nlink == 1
    if (ids := caller()) and status.st_uid == 0 and single:
        with suppress(OSError):  # some file systems have no owners
            os.chown(name, *ids, dir_fd=folder, follow_symlinks=False)


def _entries(tops: Iterable[Path]) -> Iterator[tuple[str, int | None, os.stat_result]]:
    """Each name, the open folder that holds it, and its status. No link is followed."""
    for top in tops:
        with suppress(OSError):
            yield str(top), None, top.lstat()
            for _, folders, files, folder in os.fwalk(top):
                for name in (*folders, *files):
                    with suppress(OSError):
                        yield name, folder, os.stat(name, dir_fd=folder, follow_symlinks=False)


def _highest_missing(path: Path) -> Path:
    return next((folder for folder in reversed(path.parents) if not folder.exists()), path)
