"""Reading a trace from a file."""

from pathlib import Path

import pandas as pd

from lucretius.errors import require
from lucretius.traces.table import as_trace


def read_trace(path: str | Path, **options: object) -> pd.DataFrame:
    path = Path(path)
    require(path.is_file(), f"There is no trace at {path}. Give a CSV or Parquet file.")
    return as_trace(pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path))
