"""Time and peak memory of `read_trace` beside a plain pandas read, each in a fresh process.

The trace has a workload, an iteration, a timestamp, power and eight features. `--baseline`
names a folder with another version of the package, whose `read_trace` is then timed too.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv


def write_trace(folder: Path, rows: int) -> None:
    rng = np.random.default_rng(0)
    row = np.arange(rows)
    trace = pd.DataFrame(
        {
            "workload": pd.Categorical(row // 100 % 10).rename_categories("w{}".format),
            "iteration": row // 1000 + 1,
            "timestamp": 1_767_225_600 + row,
        }
        | {name: rng.uniform(1, 300, rows).round(2) for name in ["power", *"abcdefgh"]}
    )
    trace["power"] = (40 + trace["a"] / 2 + rng.normal(0, 2, rows)).round(2)
    pyarrow.csv.write_csv(pa.table(trace), folder / "trace.csv")
    trace.to_parquet(folder / "trace.parquet")


def timed(reader: str, path: Path, package: Path | None = None) -> str:
    read: Callable[[Path], pd.DataFrame]
    if reader == "pandas":
        read = pd.read_csv if path.suffix == ".csv" else pd.read_parquet
    else:
        sys.path[:0] = [str(package)] if package else []
        from lucretius import read_trace as read
    cpu, wall = time.process_time(), time.perf_counter()
    try:
        result = f"{len(read(path)):,} rows"
    except ValueError:
        result = "refused"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return (
        f"{path.name:<14}{reader:<13}{result:>16}{time.process_time() - cpu:7.2f} s CPU"
        f"{time.perf_counter() - wall:7.1f} s wall{peak:6.2f} GB"
    )


def apart(function: Callable[..., Any], *args: Any) -> Any:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, args)


def main() -> None:
    from lucretius.traces.limits import MAX_ROWS  # each timed process imports its own version

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", type=int, default=[1_000_000, 10_000_000])
    parser.add_argument("--baseline", type=Path)
    given = parser.parse_args()
    readers = {"pandas": None, "read_trace": None}
    readers |= {"baseline": given.baseline} if given.baseline else {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for rows in given.rows:
            apart(write_trace, folder, rows)
            for file in ("trace.csv", "trace.parquet"):
                for reader, package in readers.items():
                    print(apart(timed, reader, folder / file, package), flush=True)
        with (folder / "too-long.csv").open("w") as too_long:
            too_long.write("power,cpu\n")
            too_long.writelines(["50.25,0.125\n" * (MAX_ROWS // 100)] * 101)
        print(apart(timed, "read_trace", folder / "too-long.csv"))


if __name__ == "__main__":
    main()
