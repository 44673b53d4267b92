"""HotSpot's hsperfdata file: the counters behind jstat, readable by the JVM's own user.

The layout is that of perfMemory.hpp in OpenJDK. The bytes are another process's, so no length or
offset in them is trusted.
"""

import os
import struct

from lucretius.collection.sensors.mapped import MappedFile

MAGIC = b"\xca\xfe\xc0\xc0"
LARGEST = 2 << 20  # the most that -XX:PerfDataMemorySize allows
FREQUENCY = "sun.os.hrt.frequency"  # ticks a second
_PROLOGUE = struct.Struct("=4s3xBi12xii")  # magic, ready, bytes used, first entry, entries
_ENTRY = struct.Struct("=iiic3xi")  # length, name at, vector length, type, value at
_NUMBER = struct.Struct("=q")


class PerfData:
    """Held open, so that the last values can be read after the JVM has deleted the file."""

    def __init__(self, path: str, start: int = 0) -> None:
        self._file, self._start = os.open(path, os.O_RDONLY | os.O_NONBLOCK), start
        self._entries, self._settled = 0, False
        self._places: dict[str, int] = {}
        self.texts: dict[str, str] = {}

    @classmethod
    def of(cls, mapped: MappedFile) -> "PerfData":
        """Where a /tmp cleaner has deleted the file, its pages live on in the JVM's memory."""
        try:
            with mapped.opened() as path:
                return cls(str(path))
        except OSError:
            if not mapped.deleted:
                raise
            return cls(f"/proc/{mapped.pid}/mem", mapped.start)

    def numbers(self) -> dict[str, int] | None:
        """Each counter by its name. None until the JVM has started, or if the file is damaged."""
        try:
            magic, ready, used, first, entries = _PROLOGUE.unpack(self._read(_PROLOGUE.size))
            if magic != MAGIC or not ready or not 0 < used <= LARGEST:
                return None
            data = self._read(used)
            if entries != self._entries or not self._settled:
                self._settled = entries == self._entries  # a text is written after its entry
                self._index(data, first, entries)
            numbers = {name: _NUMBER.unpack_from(data, at)[0] for name, at in self._places.items()}
        except (OSError, ValueError, struct.error):  # cut short or overwritten
            return None
        # The file is marked as ready well before the JVM has started, and this comes last.
        return numbers if numbers.get(FREQUENCY, 0) > 0 else None

    def close(self) -> None:
        os.close(self._file)

    def _read(self, size: int) -> bytes:
        return os.pread(self._file, size, self._start)

    def _index(self, data: bytes, at: int, entries: int) -> None:
        """The JVM counts an entry before it fills it, so the last ones may have to wait."""
        places, texts, whole = {}, {}, 0
        while whole < entries and 0 <= at <= len(data) - _ENTRY.size:
            length, name_at, vector, kind, value_at = _ENTRY.unpack_from(data, at)
            if not _ENTRY.size <= name_at < value_at < length <= len(data) - at:
                break
            name = _text(data[at + name_at : at + value_at])
            if kind == b"B" and vector:
                texts[name] = _text(data[at + value_at : at + length])
            elif kind == b"J":
                places[name] = at + value_at
            at, whole = at + length, whole + 1
        self._places, self.texts, self._entries = places, texts, whole


def _text(field: bytes) -> str:
    return field.partition(b"\0")[0].decode(errors="replace")
