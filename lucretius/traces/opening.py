"""Opening a CSV or Parquet file as a sheet with the trace's column names."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from lucretius.errors import LucretiusError, require
from lucretius.traces.delimited import read_delimited
from lucretius.traces.header import folded, rename
from lucretius.traces.limits import check_size
from lucretius.traces.sheet import Sheet, plain

_SUMMARY = re.compile(r"(grand )?(totals?|sum|average|mean):?", re.IGNORECASE)


def open_sheet(path: Path, columns: Mapping[str, str], expected: Iterable[str]) -> Sheet:
    """`expected` names help to tell the header from any text above it."""
    require(path.is_file(), f"There is no file at {path}. Give a CSV or Parquet file.")
    if path.suffix.lower() in (".parquet", ".pq"):
        sheet = Sheet(str(path), _read_parquet(path))
    else:
        known = set(map(folded, [*expected, *columns]))
        sheet = read_delimited(path, lambda name: folded(name) in known)
    sheet.cells = _without_blank_rows(sheet.cells)
    require(len(sheet.cells), f"{path} has no rows. Check what wrote it.")
    rename(sheet, columns)
    require(len(sheet.cells.columns), f"{path} has no column with a name. Name the columns.")
    for name, value in sheet.cells.iloc[-1].items():
        if (
            _SUMMARY.fullmatch(str(value).strip())
            and (same := sheet.cells[name] == value).sum() == 1
        ):
            sheet.refuse(same, name, "marks a row of totals. Delete the row.")
    return sheet


def _read_parquet(path: Path) -> pd.DataFrame:
    try:
        shape = pyarrow.parquet.read_metadata(path)
        check_size(path, shape.num_rows, shape.num_columns, path.stat().st_size)
        cells = pd.read_parquet(path)
    except (pa.ArrowException, OSError) as error:
        cause = str(error).splitlines()[0].rstrip(".")
        raise LucretiusError(f"{path} cannot be read as Parquet ({cause}).") from None
    kept = [name for name in cells.index.names if name and name not in cells]
    cells = cells.reset_index(kept).reset_index(drop=True)
    return cells.rename(columns=lambda name: plain(name, guarded=False))


def _without_blank_rows(cells: pd.DataFrame) -> pd.DataFrame:
    blank = cells
    for number in range(cells.shape[1]):  # after the first column, few rows are left to look at
        column = blank.iloc[:, number]
        blank = blank[column.isna() | (column.dtype == "str" and column.str.isspace())]
        if blank.empty:
            return cells
    return cells.drop(blank.index)
