"""A table as it came, whose cells become numbers, text or times, or are refused by their place."""

import re
import unicodedata
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from zoneinfo import ZoneInfo

import pandas as pd
import pyarrow as pa
from pandas.api.types import is_any_real_numeric_dtype, is_datetime64_any_dtype
from pandas.tseries.api import guess_datetime_format

from lucretius.errors import LucretiusError
from lucretius.traces import provenance
from lucretius.traces.writing import FORMULA

TEXT = ("workload", *provenance.COLUMNS)  # whatever their cells look like
_MISSING = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None")
_NUMBER = r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|(?i:inf|infinity|nan))"
_THOUSANDS = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"  # 1,234 and 1.234 can be read in two ways
_EPOCH = pd.Timestamp(0, tz="UTC")
# A number in any country's spelling.
NUMBER_LIKE = re.compile(r"\s*[+-]?(\d+([.,'\s]\d{3})*([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?\s*")


@dataclass
class Sheet:
    name: str
    cells: pd.DataFrame  # its index counts the rows from 0
    separator: str | None = None  # of a text file
    place: Callable[[int], str] = lambda row: f"row {row + 1}"
    zoneless: bool = False  # whether `seconds` had to take date-times as UTC

    def refuse(self, bad: pd.Series, column: str, problem: str) -> None:
        """Raise at the first cell for which `bad` is true, if there is one."""
        if bad.any():
            row = bad.idxmax()
            value = str(self.cells.at[row, column])[:60]
            raise LucretiusError(
                f"{self.name}, {self.place(row)}, column {column}: {value!r} {problem}"
            )

    def holds_numbers(self, column: str) -> bool:
        """Whether at least half of the first values are numbers."""
        cells = self.cells[column]
        if is_any_real_numeric_dtype(cells):
            return True
        first = (cells.dropna() if cells.hasnans else cells).array[:100].tolist()
        sample = [value for value in map(str, first) if value.strip() not in _MISSING]
        return 2 * sum(bool(NUMBER_LIKE.fullmatch(value)) for value in sample) >= len(sample)

    def numbers(self, column: str) -> pd.Series:
        cells = self.cells[column]
        if is_any_real_numeric_dtype(cells):
            return cells.astype(float)
        text = cells.astype(str)
        remedy = "Write plain numbers with no thousands separator, or exclude the column."
        if self._decimal_commas:
            mixed = text.str.contains(".", regex=False)
            self.refuse(mixed, column, f"has a point, where others have a decimal comma. {remedy}")
            text = text.str.replace(",", ".")
        try:
            return _floats(text)
        except pa.ArrowInvalid:
            text = text.str.strip()
            text = text.mask(text.isin(_MISSING))
            bad = text.notna() & ~text.str.fullmatch(_NUMBER)
            self.refuse(bad, column, f"is not a number. {remedy}")
            return _floats(text)

    def text(self, column: str) -> pd.Series:
        """Without spaces at the ends or the apostrophe that guards a formula. Blank is missing."""
        cells = self.cells[column]
        values = cells.dropna().unique()
        clean = {value: plain(value, guarded=self.separator is not None) for value in values}
        if any(value != text or not text for value, text in clean.items()):
            cells = cells.map({value: text or None for value, text in clean.items()})
        return cells.astype(str)

    def seconds(self, column: str, timezone: str | None = None) -> pd.Series:
        """Numbers as they are, and date-times as seconds since 1970."""
        times = self.cells[column]
        if not is_datetime64_any_dtype(times):
            if self.holds_numbers(column):
                return self.numbers(column)
            times = self._date_times(column)
        if times.dt.tz is None:
            self.zoneless = timezone is None
            local = times.dt.tz_localize(
                _zone(timezone or "UTC"), ambiguous="NaT", nonexistent="NaT"
            )
            problem = f"falls in a change of the clocks in {timezone}. Write times with an offset."
            self.refuse(local.isna() & times.notna(), column, problem)
            times = local
        return (times - _EPOCH).dt.total_seconds()

    def _date_times(self, column: str) -> pd.Series:
        text = self.cells[column].astype(str).str.strip()
        text = text.mask(text.isin(_MISSING))
        remedy = "Write seconds, or date-times such as 2025-01-31 14:30:00."
        zoned = text.str.contains(r":\d\d(?:[.,]\d+)? ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)$")
        if zoned.any():
            self.refuse(text.notna() & ~zoned, column, "lacks the time zone that others have.")
        readings = [
            pd.to_datetime(text, format=layout, errors="coerce", utc=bool(zoned.any()))
            for layout in _layouts(text.dropna().iloc[0])
        ]
        best, *others = sorted(readings, key=lambda times: times.isna().sum())
        self.refuse(text.notna() & best.isna(), column, f"is not a time. {remedy}")
        for other in others:
            if other.count() == best.count():
                problem = f"may have the day or the month first. {remedy}"
                self.refuse(text.notna() & (other != best), column, problem)
        return best

    @cached_property
    def _decimal_commas(self) -> bool:
        """Whether the file writes 12,5. One cell that can be read in no other way decides."""
        if self.separator is None:
            return False
        names = [name for name in self.cells if name not in TEXT and self.holds_numbers(name)]
        for mark in ",." if self.separator == ";" else ",":
            marked = {
                name: cells[has].str.strip()
                for name, cells in self.cells[names].items()
                if (has := cells.str.contains(mark, regex=False)).any()
            }
            decimal = rf"[+-]?[0-9]*[{mark}][0-9]+([eE][+-]?[0-9]+)?"
            for cells in marked.values():
                if (cells.str.fullmatch(decimal) & ~cells.str.fullmatch(_THOUSANDS)).any():
                    return mark == ","
            problem = (
                "may have a decimal mark or a thousands separator. Save the file with commas "
                "between fields, decimal points and no thousands separator."
            )
            for name, cells in marked.items():
                self.refuse(cells.str.fullmatch(_THOUSANDS), name, problem)
        return False


def plain(value: object, guarded: bool) -> str:
    """A name or a label as text. In a `guarded` file, `'=x` stands for `=x`."""
    whole = isinstance(value, float) and value.is_integer()  # as JDK 17 is, beside empty cells
    text = unicodedata.normalize("NFC", f"{value:.0f}" if whole else str(value)).strip(" \xa0\0")
    return re.sub(f"^'(?={FORMULA})", "", text) if guarded else text


def _floats(text: pd.Series) -> pd.Series:
    return pd.Series(pa.array(text).cast(pa.float64()).to_numpy(zero_copy_only=False), text.index)


def _layouts(example: str) -> set[str]:
    if re.match(r"\d{4}-", example):
        return {"ISO8601"}
    example = re.sub(r"\b\d\d?(:\S+) [AP]M", r"11\1 AM", example)  # pandas guesses only mornings
    orders = (False,) if re.match(r"\d{4}", example) else (False, True)
    with warnings.catch_warnings(action="ignore"):  # that the order asked for does not fit
        return {guess_datetime_format(example, dayfirst=order) or "ISO8601" for order in orders}


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise LucretiusError(
            f"There is no time zone {name!r}. Give one such as UTC or Europe/Madrid."
        ) from None
