"""What commands print, and their exit codes. Other people's text is escaped, so it cannot control the terminal."""

import json
import os
import sys
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from enum import IntEnum
from typing import IO, Any, TextIO

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")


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


class ExitCode(IntEnum):
    REFUSED = 1
    USAGE = 2
    NOT_ALLOWED = 3
    NOT_FOUND = 4
    CONFLICT = 5
    UNREACHABLE = 6
    OTHER_OUTCOME = 7
    STILL_WAITING = 8
    CANNOT_WRITE = 9
    PARTLY_DONE = 10
    # As a shell reports SIGINT and SIGPIPE.
    INTERRUPTED = 130
    PIPE_CLOSED = 141


class Failure(click.ClickException):
    def __init__(self, code: ExitCode, *lines: str) -> None:
        super().__init__(" ".join(lines))
        self.exit_code = self.code = code  # type: ignore[misc]
        self.lines = lines

    def show(self, file: IO[Any] | None = None) -> None:
        for line in self.lines:
            note(f"Error: {line}")


class Refused(Failure):
    """The portal's 400, with each message and its field, which is "" for the request as a whole."""

    def __init__(self, problems: list[tuple[str, str]]) -> None:
        super().__init__(ExitCode.REFUSED, *(f"{field}: {text}" if field else text for field, text in problems))
        self.problems = problems


def show(text: str, encoding: str | None = None, end: str = "\n") -> None:
    """`text` must already be printable."""
    try:
        write(sys.stdout, text + end, encoding)
    except BrokenPipeError:
        raise click.exceptions.Exit(ExitCode.PIPE_CLOSED) from None
    except OSError as error:
        raise Failure(ExitCode.CANNOT_WRITE, f"The output cannot be written: {error.strerror}.") from None


def show_json(value: Any) -> None:
    show(json.dumps(value, indent=2))


@click.command("help")
@click.argument("names", nargs=-1, metavar="[COMMAND]...")
@click.pass_context
def help_command(context: click.Context, names: tuple[str, ...]) -> None:
    """Show the help of a command."""
    about = context.parent or context
    for name in names:
        command = about.command.get_command(about, name) if isinstance(about.command, click.Group) else None
        if command is None:
            raise click.UsageError(f"No such command {name!r}.", about)
        about = click.Context(command, about, name)
    show(about.get_help())
