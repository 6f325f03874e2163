"""Lays out other people's text so that it cannot steer the terminal."""

import unicodedata
from collections.abc import Sequence
from datetime import datetime


def printable(value: object) -> str:
    """Return the value as one line, with control characters, line breaks and direction marks escaped."""
    return "".join(char if is_harmless(char) else ascii(char)[1:-1] for char in str(value))


def is_harmless(char: str) -> bool:
    return char.isprintable() or unicodedata.category(char) == "Zs"


def table(rows: Sequence[Sequence[object]]) -> str:
    cells = [["-" if value in (None, "") else printable(value) for value in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    padded = ([cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)] for row in cells)
    return "\n".join("  ".join(row).rstrip() for row in padded)


def local_time(stamp: str | None) -> str | None:
    try:
        return stamp and f"{datetime.fromisoformat(stamp).astimezone():%Y-%m-%d %H:%M %Z}"
    except (ValueError, OverflowError):
        return stamp


def _width(text: str) -> int:
    return sum(
        2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text if not unicodedata.combining(char)
    )
