"""What a collection has gathered so far, in a form that survives a kill or a full disk."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from lucretius.errors import LucretiusError

Record = dict[str, Any]
RESERVE = 2 << 20  # bytes: an hour of rows at 1 s


class Journal:
    """A JSON record per line. A line that was cut short, and the room after it, are not records."""

    def __init__(self, folder: Path, file: int) -> None:
        self.scratch = folder / "scratch"
        self.records: list[Record] = []
        self._file, self._end = file, 0
        with suppress(ValueError):
            for line in os.pread(file, os.fstat(file).st_size, 0).split(b"\n")[:-1]:
                self.records.append(json.loads(line))
                self._end += len(line) + 1
        os.ftruncate(file, self._end)

    def reserve(self) -> None:
        """Take the room for a record first, so that a full disk stops us before the work."""
        os.posix_fallocate(self._file, self._end, RESERVE)

    def append(self, record: Record) -> None:
        line = json.dumps(record, separators=(",", ":")).encode() + b"\n"
        while line:
            written = os.pwrite(self._file, line, self._end)
            line, self._end = line[written:], self._end + written
        os.fdatasync(self._file)
        self.records.append(record)


@contextmanager
def open_journal(folder: Path) -> Iterator[Journal]:
    """The journal in `folder`, which is kept only if the block fails with records in it."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / "lock").acquire(blocking=False)
    except Timeout:
        raise LucretiusError("The same collection is already running. Wait for it.") from None
    with lock:
        file = os.open(folder / "journal.jsonl", os.O_RDWR | os.O_CREAT, 0o644)
        journal = Journal(folder, file)
        try:
            yield journal
            journal.records.clear()
        finally:
            os.close(file)
            shutil.rmtree(journal.scratch if journal.records else folder, ignore_errors=True)
