"""How large a table may be. Ten million rows are 115 days at a row a second."""

from pathlib import Path

from lucretius.errors import require

MAX_ROWS = 20_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 500_000_000
MAX_BYTES = 8_000_000_000
MAX_LOG_BYTES = 500_000_000  # of a log that is not a table, and is parsed in memory


def check_size(path: Path, rows: int = 0, columns: int = 0, size: int = 0) -> None:
    for amount, limit, unit in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, MAX_CELLS, "cells"),
        (size, MAX_BYTES, "bytes"),
    ):
        require(
            amount <= limit,
            f"{path} is past the limit of {limit:,} {unit}. Split it, or keep less of it.",
        )
