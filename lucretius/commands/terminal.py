"""Printing. Users' text is never read as markup or as terminal codes."""

import re
import sys


def plain(text: object) -> str:
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", str(text))


def say(text: str) -> None:
    """A result, on standard output."""
    print(plain(text), flush=True)


def note(text: str) -> None:
    """Progress or a warning, on standard error."""
    sys.stderr.write(plain(text) + "\n")  # in one piece, since stages run side by side


def show_table(header: list[str], rows: list[list[str]]) -> None:
    from rich import box  # here, so that a one-line error does not wait for it
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=bool(header))
    for name in header or [""] * len(rows[0]):
        table.add_column(Text(plain(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(plain(value)) for value in row))
    console = Console(width=None if sys.stdout.isatty() else 200)
    for line in console.render_lines(table, pad=False):
        print("".join(segment.text for segment in line).rstrip(), flush=True)
