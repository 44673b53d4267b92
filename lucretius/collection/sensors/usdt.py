"""Where a JDK's probes are: the SystemTap notes in its libjvm.so."""

import shutil
import struct
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from lucretius.errors import LucretiusError, require

Sites = list[tuple[int, int]]  # a probe's offset in the file, and the slot that counts it
_PAIRS = (("__begin", "__end"), ("__entry", "__return"))
_known: dict[tuple[int, int, int], dict[str, list[int]]] = {}


def libjvm_of(java: str | Path, path: str | None = None, cwd: Path = Path()) -> Path | None:
    """The JVM that a launcher such as `java` or `/opt/jdk/bin/javac` loads, if it is one."""
    found = shutil.which(cwd.absolute() / java if "/" in str(java) else java, path=path)
    library = found and Path(found).resolve().parent.parent / "lib/server/libjvm.so"
    return library if library and library.is_file() else None


def jdk_problem(java: str | Path, events: Sequence[str] = ("gc",)) -> str | None:
    """Why the JDK of this launcher cannot give the events, or None if it can."""
    try:
        library = libjvm_of(java)
        if library is None:
            return f"{java} is not the launcher of a HotSpot JDK. Give the path of its bin/java."
        sites(library, events)
    except LucretiusError as error:
        return str(error)
    return None


def sites(libjvm: Path, events: Sequence[str]) -> Sites:
    """Event `n` counts its begins in slot `2n` and its ends in `2n + 1`."""
    offsets = probes(libjvm)
    jdk = libjvm.parents[2] if libjvm.parts[1] != "proc" else Path("/", *libjvm.parts[4:-3])
    require(
        offsets,
        f"The JDK at {jdk} was built without USDT probes. Use one that has them, such as Debian's "
        "OpenJDK or Temurin, or choose features=unprivileged.",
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
        _known[key] = _read_notes(libjvm)
    return _known[key]


def _read_notes(libjvm: Path) -> dict[str, list[int]]:
    from elftools.common.exceptions import ELFError  # slow to import, and only events need it
    from elftools.elf.elffile import ELFFile

    offsets: dict[str, list[int]] = defaultdict(list)
    try:
        with libjvm.open("rb") as file:
            elf = ELFFile(file)
            sections = {section.name: section for section in elf.iter_sections()}
            if ".note.stapsdt" not in sections or elf.elfclass != 64:
                return {}
            segments = [segment.header for segment in elf.iter_segments("PT_LOAD")]
            base = sections[".stapsdt.base"]["sh_addr"]
            for note in sections[".note.stapsdt"].iter_notes():
                address, linked_base = struct.unpack_from("=QQ", note["n_descdata"])
                name = note["n_descdata"][24:].split(b"\0")[1].decode()
                address += base - linked_base  # a library may have been moved since it was linked
                offsets[name] += [
                    address - segment.p_vaddr + segment.p_offset
                    for segment in segments
                    if 0 <= address - segment.p_vaddr < segment.p_filesz
                ]
    except (ELFError, KeyError) as error:
        raise LucretiusError(f"{libjvm} is damaged ({error}). Install the JDK again.") from error
    return dict(offsets)
