"""Printing. Users' text is never read as markup or as terminal codes."""

import re
import sys

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text


def plain(text: object) -> str:
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", str(text))


def say(text: str) -> None:
    """A result, on standard output."""
    print(plain(text), flush=True)


def note(text: str) -> None:
    """Progress or a warning, on standard error."""
    print(plain(text), file=sys.stderr, flush=True)


def show_table(header: list[str], rows: list[list[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in header:
        table.add_column(Text(plain(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(plain(value)) for value in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)
