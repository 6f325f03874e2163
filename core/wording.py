"""Helpers for the text of messages."""

from collections.abc import Iterable


def counted(number: float, noun: str) -> str:
    """Return "1 node" or "2,000 nodes"."""
    return f"{number:,.12g} {noun}{'' if number == 1 else 's'}"


def some_of(names: Iterable[str], shown: int = 10) -> str:
    """Return the first names and how many are left, such as "a, b and 3 more"."""
    names = list(names)
    return ", ".join(names[:shown]) + (f" and {len(names) - shown:,} more" if len(names) > shown else "")
