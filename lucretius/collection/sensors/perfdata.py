"""HotSpot's hsperfdata file: the counters behind jstat, readable by the JVM's own user."""

import os
import re
import struct

MAGIC = b"\xca\xfe\xc0\xc0"
LARGEST = 2 << 20  # the most that -XX:PerfDataMemorySize allows
_PROLOGUE = struct.Struct("=4s3xBi12xii")  # magic, ready, bytes used, first entry, entries
_ENTRY = struct.Struct("=iiic3xi")  # length, name at, vector length, type, value at

# Each feature is the sum of the counters that match. Those named `_time` are in ticks.
_COUNTERS = {
    "jvm_threads": r"java\.threads\.live",
    "jvm_threads_started": r"java\.threads\.started",
    "jvm_classes_loaded": r"java\.cls\.(loaded|sharedLoaded)Classes",
    "jvm_safepoints": r"sun\.rt\.safepoints",
    "jvm_safepoint_time": r"sun\.rt\.safepointTime",
    "jvm_collections": r"sun\.gc\.collector\.\d\.invocations",
    "jvm_gc_time": r"sun\.gc\.collector\.\d\.time",
    "jvm_compilations": r"sun\.ci\.totalCompiles",
    "jvm_compile_time": r"java\.ci\.totalTime",
    "frequency": r"sun\.os\.hrt\.frequency",
}
_FEATURE = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _COUNTERS.items()))


class PerfData:
    """Held open, so that the last values can be read after the JVM has deleted the file."""

    def __init__(self, path: str) -> None:
        self._file = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        self._entries = 0
        self._numbers: list[tuple[str, int]] = []
        self.texts: dict[str, str] = {}

    def totals(self) -> dict[str, float] | None:
        """Each feature since the JVM began, times in seconds. None until the JVM has started."""
        try:
            magic, ready, used, first, entries = _PROLOGUE.unpack(
                os.pread(self._file, _PROLOGUE.size, 0)
            )
            if magic != MAGIC or not ready:
                return None
            data = os.pread(self._file, min(used, LARGEST), 0)
            if entries != self._entries:
                self._index(data, first, entries)
            totals = dict.fromkeys(_COUNTERS, 0.0)
            for feature, at in self._numbers:
                totals[feature] += struct.unpack_from("=q", data, at)[0]
            tick = 1 / totals.pop("frequency")
        except (OSError, ValueError, ZeroDivisionError, struct.error):  # cut short or overwritten
            return None
        return {name: n * tick if name.endswith("_time") else n for name, n in totals.items()}

    def _index(self, data: bytes, at: int, entries: int) -> None:
        numbers = []
        for _ in range(min(entries, len(data) // _ENTRY.size)):
            length, name_at, vector, kind, value_at = _ENTRY.unpack_from(data, at)
            name = _text(data, at + name_at)
            if kind == b"B" and vector:
                self.texts[name] = _text(data, at + value_at)
            elif match := _FEATURE.fullmatch(name):
                numbers.append((str(match.lastgroup), at + value_at))
            at += length
        self._numbers, self._entries = numbers, entries

    def close(self) -> None:
        os.close(self._file)


def _text(data: bytes, at: int) -> str:
    return data[at : data.index(0, at)].decode(errors="replace")
