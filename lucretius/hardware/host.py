"""The whole host, with what was not known filled in from a typical part of its kind."""

import math
from dataclasses import dataclass
from typing import Self

from lucretius.hardware import processors
from lucretius.hardware.facts import Hardware

GB_PER_THREAD = 4


@dataclass(frozen=True)
class Host:
    kind: processors.Processor
    sockets: int
    cores: int
    threads: int
    memory_gb: float
    tdp_watts: float

    @classmethod
    def of(cls, known: Hardware, tdp_exponent: float) -> Self:
        """Within a kind, TDP grows as the cores of a socket to the power of `tdp_exponent`."""
        kind = processors.identify(known.cpu)
        per_socket = processors.cores_in_name(known.cpu) or kind.cores
        cores = known.cores or math.ceil((known.threads or 0) / kind.threads_per_core)
        sockets = known.sockets or (kind.sockets if cores > per_socket or not cores else 1)
        cores = max(cores or sockets * per_socket, sockets)
        threads = known.threads or max(cores * kind.threads_per_core, math.ceil(known.vcpus or 0))
        cores = known.cores or max(cores, threads // kind.threads_per_core)
        tdp = known.tdp_watts or kind.tdp_watts * (cores / sockets / kind.cores) ** tdp_exponent
        memory = known.memory_gb or threads * (GB_PER_THREAD if kind.server else 1)
        return cls(kind, sockets, cores, threads, memory, tdp)

    def assumed(self, known: Hardware) -> dict[str, float]:
        """What was filled in, under the keywords that correct it."""
        names = ("sockets", "cores", "threads", "memory_gb", "tdp_watts")
        return {name: round(getattr(self, name)) for name in names if getattr(known, name) is None}
