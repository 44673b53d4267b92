"""The seven traces that the Lucretius authors published."""

import hashlib
from pathlib import Path

import pandas as pd

from lucretius.errors import require
from lucretius.traces.datasets.download import Upstream
from lucretius.traces.provenance import Provenance
from lucretius.traces.reading import read_trace

CREDIT = (
    "Measured by Joseph Raskind, Timur Babakol and Yu David Liu for the Lucretius paper. "
    "github.com/lucretius-paper/lucretius, which states no licence."
)
UPSTREAM = Upstream(
    "lucretius-paper/lucretius",
    "afa47bbbeb9026358d8854206f89d36f25d8725c",
    lambda content: hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest(),  # as git
)
FILES = {
    ("muA", "g1"): ("machine-a.csv", "3e5cc832ed70e6e50781e8b51a25c7198327fcc0"),
    ("muB", "g1"): ("machine-b.csv", "559eaf99fcb220603138c1da8fadfaeed58f3002"),
    ("muC", "g1"): ("machine-c.csv", "89ca168f3d8cf05c1b13a8f9cac41e121cb7d798"),
    ("muD", "g1"): ("machine-d.csv", "3127c6f1f4b6635615af962b216d19a0d9f03f47"),
    ("muB", "parallel"): ("parallelGC-aligned.csv", "619a8c0cdb7a9f6c102403711dccce3fdfc1b371"),
    ("muB", "serial"): ("serialGC-aligned.csv", "472cf4ccf38566461f6a968edc06786afd1e3395"),
    ("muB", "zgc"): ("ZGC-aligned.csv", "3dc33ad19f857a3332e6740abb51ec8ac671e63a"),
}


def load(machine: str, gc: str, cache: Path | None = None, url: str | None = None) -> pd.DataFrame:
    """One machine's trace under one collector, downloaded if the cache lacks it."""
    choices = ", ".join(" with ".join(pair) for pair in FILES)
    require((machine, gc) in FILES, f"{machine} with {gc} is not published. Choose {choices}.")
    name, checksum = FILES[machine, gc]
    (file,) = UPSTREAM.fetch({f"data/raw_data/aligned/{name}": checksum}, cache, url)
    return Provenance(meter="rapl", machine=machine, gc=gc).stamp(read_trace(file))
