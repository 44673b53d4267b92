"""Where a JDK's probes are: the SystemTap notes in its libjvm.so."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from lucretius.collection.sensors.probes.notes import read_probes
from lucretius.errors import LucretiusError, require

Sites = list[tuple[int, int]]  # a probe's offset in the file, and the slot that counts it
_PAIRS = (("__begin", "__end"), ("__entry", "__return"))
# Under a JDK's home. The last two are JDK 8's, from its bin/java and its jre/bin/java.
_LIBRARIES = ("lib/server/libjvm.so", "jre/lib/*/server/libjvm.so", "lib/*/server/libjvm.so")
_known: dict[tuple[int, int, int], dict[str, list[int]]] = {}


def libjvm_of(java: str | Path, path: str | None = None, cwd: Path = Path()) -> Path | None:
    """The JVM that a launcher such as `java` or `/opt/jdk/bin/javac` loads, if it is one."""
    if not (found := shutil.which(cwd.absolute() / java if "/" in str(java) else java, path=path)):
        return None
    home = Path(found).resolve().parent.parent
    patterns = _LIBRARIES if Path(found).name == "java" else _LIBRARIES[:1]
    libraries = (library for pattern in patterns for library in home.glob(pattern))
    return next(filter(Path.is_file, libraries), None)


def jdk_problem(java: str | Path, events: Sequence[str] = ("gc",)) -> str | None:
    """Why the JDK of this launcher cannot give the events, or None if it can. Nothing is run."""
    try:
        library = libjvm_of(java)
        if library is None:
            return f"{java} is not the launcher of a HotSpot JDK. Give the path of its bin/java."
        sites(library, events)
    except (LucretiusError, OSError) as error:
        return str(error)
    return None


def sites(libjvm: Path, events: Sequence[str]) -> Sites:
    """Event `n` counts its begins in slot `2n` and its ends in `2n + 1`."""
    offsets, jdk = probes(libjvm), _home(libjvm)
    require(
        offsets,
        f"The JDK at {jdk} was built without USDT probes. OS and hsperfdata features still work "
        "(features=unprivileged). For events, use Debian's OpenJDK, or Temurin 11 or later.",
    )
    found: Sites = []
    for number, event in enumerate(events):
        pair = next(([event + b, event + e] for b, e in _PAIRS if event + b in offsets), [event])
        require(
            all(name in offsets for name in pair),
            f"The JDK at {jdk} has no probe for {event}. Leave it out of features.events.",
        )
        found += [(at, 2 * number + side) for side, name in enumerate(pair) for at in offsets[name]]
    return found


def probes(libjvm: Path) -> dict[str, list[int]]:
    """The file offsets of each probe, read once per file however many JVMs run it."""
    status = libjvm.stat()
    key = (status.st_dev, status.st_ino, status.st_mtime_ns)
    if key not in _known:
        try:
            _known[key] = read_probes(libjvm)
        except ValueError as error:
            raise LucretiusError(
                f"The libjvm.so of {_home(libjvm)} is damaged ({error}). Install the JDK again."
            ) from error
    return _known[key]


def _home(libjvm: Path) -> str:
    path = str(libjvm.resolve())
    return path.rpartition("/lib/")[0].removesuffix("/jre") or path
