"""Writes without a buffer, so that a stream that has failed does not fail once more at exit."""

import os
import sys
from contextlib import suppress
from typing import TextIO

from portal.cli.client.text import printable


def write(stream: TextIO | None, text: str, encoding: str | None = None) -> None:
    """A stream is None when the command was started with it closed."""
    if stream is not None:
        data = text.encode(encoding or stream.encoding, "backslashreplace")
        while data:
            data = data[os.write(stream.fileno(), data) :]


def note(text: str) -> None:
    """Print a line on standard error. A failure to print does not change the exit code."""
    with suppress(OSError):
        write(sys.stderr, f"{printable(text)}\n")
