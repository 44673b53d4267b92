"""Reading the SystemTap notes of a 64-bit ELF file, as elf(5) and sys/sdt.h lay them out.

The file may be any user's, so only four small tables are read, and each within a bound.
"""

import os
import struct
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

LARGEST_TABLE = 1 << 20  # bytes: a JDK's notes take about 50 kB
MOST_SEGMENTS = 100
_HEADER = struct.Struct("=4sB27xQQ8xH2xHH")  # magic, class, where and how long the two tables are
_SEGMENT = struct.Struct("=I4xQQ8xQ16x")  # type, offset, address, size in the file
_SECTION = struct.Struct("=I12xQQQ24x")  # name at, address, offset, size
_NOTE = struct.Struct("=III")  # the sizes of its owner and its text, and its type
_SITE = struct.Struct("=QQ8x")  # the probe's address, and that of .stapsdt.base when linked
_ELF64, _PT_LOAD, _NT_STAPSDT = 2, 1, 3


def read_probes(library: Path) -> dict[str, list[int]]:
    """The file offsets of each probe's sites. A damaged file raises ValueError."""
    with os.fdopen(os.open(library, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
        try:
            return _read_probes(file)
        except (struct.error, LookupError) as error:
            raise ValueError("its tables do not fit together") from error


def _read_probes(file: BinaryIO) -> dict[str, list[int]]:
    header = _HEADER.unpack(_part(file, 0, _HEADER.size))
    magic, bits, segments_at, sections_at, segment_count, section_count, names_index = header
    if magic != b"\x7fELF" or segment_count > MOST_SEGMENTS:
        raise ValueError("it is no ELF library")
    if bits != _ELF64 or not section_count:
        return {}
    table = list(_SECTION.iter_unpack(_part(file, sections_at, section_count * _SECTION.size)))
    names = _part(file, *table[names_index][2:])
    sections = {names[at : at + 32].partition(b"\0")[0]: place for at, *place in table}
    if b".note.stapsdt" not in sections:
        return {}
    segments = list(_SEGMENT.iter_unpack(_part(file, segments_at, segment_count * _SEGMENT.size)))
    offsets = defaultdict(list)
    for note in _notes(_part(file, *sections[b".note.stapsdt"][1:])):
        address, linked_base = _SITE.unpack_from(note)
        address += sections[b".stapsdt.base"][0] - linked_base  # prelinking may have moved it
        name = note[_SITE.size :].split(b"\0")[1].decode()
        for kind, offset, start, size in segments:
            if kind == _PT_LOAD and 0 <= address - start < size:
                if address - start + offset >= os.fstat(file.fileno()).st_size:
                    raise ValueError("a probe lies outside it")
                offsets[name].append(address - start + offset)
                break
    return dict(offsets)


def _notes(data: bytes) -> Iterator[bytes]:
    at = 0
    while at < len(data):
        owner_size, size, kind = _NOTE.unpack_from(data, at)
        start = at + _NOTE.size + owner_size + -owner_size % 4
        if kind == _NT_STAPSDT:
            yield data[start : start + size]
        at = start + size + -size % 4


def _part(file: BinaryIO, offset: int, size: int) -> bytes:
    if size > LARGEST_TABLE or offset + size > os.fstat(file.fileno()).st_size:
        raise ValueError("a table is too large, or lies outside it")
    return os.pread(file.fileno(), size, offset)
