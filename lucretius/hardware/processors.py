"""Kinds of processor, each with one typical part that stands in for what the user does not know.

Cores and TDP are from the makers' data sheets: for servers, those of a large part such as clouds
buy. Amazon publishes no TDP for Graviton, so Ampere's and NVIDIA's parts stand for Neoverse cores.
"""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Processor:
    name: str
    cores: int  # of one socket
    threads_per_core: int
    tdp_watts: float
    sockets: int = 2  # of a usual host
    server: bool = True


def _small(name: str, cores: int, threads_per_core: int, tdp_watts: float) -> Processor:
    return Processor(name, cores, threads_per_core, tdp_watts, sockets=1, server=False)


_METAL = "(platinum|gold|silver|bronze|max)[3-9]"
_CLIENT = r"(i[3579]-|ultra\d|ryzen\d(pro)?|ryzenai\d)\d{3,5}"

# The first pattern that matches wins. They see the name in lower case, with no spaces.
KINDS = {
    rf"skylake|{_METAL}1\d\d": Processor("Skylake", 24, 2, 205),
    rf"cascadelake|cooperlake|{_METAL}2\d\d": Processor("Cascade Lake", 24, 2, 205),
    rf"icelake|{_METAL}3\d\d": Processor("Ice Lake", 32, 2, 250),
    rf"sapphirerapids|{_METAL}4\d\d": Processor("Sapphire Rapids", 48, 2, 350),
    rf"emeraldrapids|{_METAL}5\d\d": Processor("Emerald Rapids", 56, 2, 350),
    r"graniterapids|xeon6?6\d{3}p": Processor("Granite Rapids", 96, 2, 500),
    r"sierraforest|xeon6?6\d{3}e": Processor("Sierra Forest", 144, 1, 330),
    r"broadwell|e[57]-?\d{4}[a-z]?v4": Processor("Broadwell", 18, 2, 145),
    r"haswell|e[57]-?\d{4}[a-z]?v3": Processor("Haswell", 12, 2, 120),
    r"ivybridge|e[57]-?\d{4}[a-z]?v2": Processor("Ivy Bridge", 10, 2, 115),
    r"sandybridge|e[57]-\d{4}": Processor("Sandy Bridge", 8, 2, 115),
    r"e3-?\d{4}|xeone-2\d{3}|epyc4\d{3}": Processor("entry server", 4, 2, 80, sockets=1),
    r"xeond-?\d{4}": Processor("Xeon D", 8, 2, 45, sockets=1),
    r"westmere|nehalem|xeon[xelw]?[357]\d{3}$|xeon[xelw][357]\d{3}": Processor(
        "Westmere", 6, 2, 95
    ),
    r"naples|epyc7\w\d1": Processor("EPYC Naples", 32, 2, 180),
    r"rome|epyc7\w\d2": Processor("EPYC Rome", 64, 2, 225),
    r"milan|epyc7\w\d3": Processor("EPYC Milan", 64, 2, 280),
    r"siena|epyc8\w\d4": Processor("EPYC Siena", 32, 2, 180, sockets=1),
    r"genoa|bergamo|epyc9\w\d4": Processor("EPYC Genoa", 96, 2, 360),
    r"turin|epyc9\w\d5": Processor("EPYC Turin", 128, 2, 500),
    r"opteron": Processor("Opteron", 12, 1, 115),
    r"threadripper|xeonw": Processor("workstation", 32, 2, 280, sockets=1),
    r"ampereone": Processor("AmpereOne", 192, 1, 400, sockets=1),
    r"neoverse-?n1|altra|graviton2": Processor("Neoverse N1", 80, 1, 210, sockets=1),
    r"neoverse|graviton|grace|axion|cobalt": Processor("Neoverse", 72, 1, 250, sockets=1),
    r"cortex|raspberry|bcm2\d{3}|exynos|rk3\d{3}": _small("ARM board", 4, 1, 5),
    r"applem\d": _small("Apple silicon", 8, 1, 20),
    r"atom|celeron|pentium|^n\d{2,3}$": _small("low-power PC", 4, 1, 10),
    rf"{_CLIENT}(u|y|v|g\d|p$)": _small("light laptop", 4, 2, 15),
    rf"{_CLIENT}(h|m|q)": _small("laptop", 8, 2, 45),
    rf"{_CLIENT}(t|ge)": _small("small desktop", 6, 2, 35),
    rf"{_CLIENT}(k|x)": _small("fast desktop", 8, 2, 115),
    r"corei[3579]|i[3579]-|coreultra|ryzen": _small("desktop", 6, 2, 65),
}
UNKNOWN = Processor("unknown", 24, 2, 180)

# What a hypervisor cannot hide: (family, first model, last model), from Linux's intel-family.h
# and amd.c. ARM's part numbers are from its cputype.h.
_X86 = {
    "GenuineIntel": {
        **{(6, model, model): "Westmere" for model in (0x1A, 0x2C, 0x2E, 0x2F)},
        (6, 0x2D, 0x2D): "Sandy Bridge",
        (6, 0x3E, 0x3E): "Ivy Bridge",
        (6, 0x3F, 0x3F): "Haswell",
        (6, 0x4F, 0x4F): "Broadwell",
        (6, 0x55, 0x55): "Skylake",  # and Cascade Lake, whose typical part is the same size
        (6, 0x6A, 0x6C): "Ice Lake",
        (6, 0x8F, 0x8F): "Sapphire Rapids",
        (6, 0xCF, 0xCF): "Emerald Rapids",
        (6, 0xAD, 0xAE): "Granite Rapids",
        (6, 0xAF, 0xAF): "Sierra Forest",
    },
    "AuthenticAMD": {
        (0x17, 0x00, 0x0F): "Naples",
        (0x17, 0x30, 0x3F): "Rome",
        (0x19, 0x00, 0x0F): "Milan",
        (0x19, 0x10, 0x1F): "Genoa",
        (0x19, 0xA0, 0xAF): "Bergamo",
        (0x1A, 0x00, 0x1F): "Turin",
    },
}
_ARM = {
    (0x41, 0xD0C): "Neoverse N1",
    (0x41, 0xD40): "Neoverse V1",
    (0x41, 0xD49): "Neoverse N2",
    (0x41, 0xD4F): "Neoverse V2",
    (0x41, 0xD84): "Neoverse V3",
    (0x41, 0xD8E): "Neoverse N3",
    (0x6D, 0xD49): "Cobalt 100",
    (0xC0, 0xAC3): "AmpereOne",
    (0xC0, 0xAC4): "AmpereOne",
    **{(0x41, part): "Cortex-A" for part in (0xC07, 0xC0F, 0xD03, 0xD05, 0xD08, 0xD09, 0xD0B)},
}


def identify(name: str) -> Processor:
    """The kind of a processor, named as /proc/cpuinfo or a data sheet spells it."""
    plain = re.sub(r"\((r|tm)\)|®|™|intel|amd|cpu|processor|@.*|\d+-core|\s", "", name.lower())
    return next((kind for pattern, kind in KINDS.items() if re.search(pattern, plain)), UNKNOWN)


def cores_in_name(name: str) -> int | None:
    """As in `AMD EPYC 7R13 48-Core Processor`."""
    found = re.search(r"\b([1-9]\d{0,2})-core", name.lower())
    return int(found[1]) if found else None


def x86_name(vendor: str, family: int, model: int) -> str:
    for (known, first, last), name in _X86.get(vendor, {}).items():
        if known == family and first <= model <= last:
            return name
    return ""


def arm_name(implementer: int, part: int) -> str:
    return _ARM.get((implementer, part), "")
