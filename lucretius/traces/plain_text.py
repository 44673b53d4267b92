"""Opening a text file, compressed or not."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import pyarrow as pa

from lucretius.errors import LucretiusError, require
from lucretius.traces import limits

_HEAD = 1 << 16


def open_text(path: Path, newline: str | None = "") -> TextIO:
    return io.TextIOWrapper(pa.input_stream(path), encoding="utf-8-sig", newline=newline)


@contextmanager
def readable(path: Path) -> Iterator[None]:
    """Turns a failure to read the file into a message."""
    try:
        yield
    except UnicodeDecodeError:
        raise LucretiusError(f"{path} is not UTF-8 text. Save it as CSV in UTF-8.") from None
    except (OSError, pa.ArrowInvalid) as error:
        raise LucretiusError(f"{path} cannot be read as CSV ({error}). Save it again.") from None


def head_of(path: Path) -> str:
    with readable(path), open_text(path, newline=None) as file:
        return file.read(_HEAD)


def whole(path: Path) -> str:
    """All of a log that is not a table."""
    problem = f"{path} is past the limit of {limits.MAX_LOG_BYTES:,} bytes for such logs. Split it."
    require(path.stat().st_size <= limits.MAX_LOG_BYTES, problem)
    with readable(path), open_text(path, newline=None) as file:
        text = file.read(limits.MAX_LOG_BYTES + 1)
    require(len(text) <= limits.MAX_LOG_BYTES, problem)
    return text
