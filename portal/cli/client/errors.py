"""How a command ends when it cannot do its job."""

from enum import IntEnum
from typing import IO, Any

import click

from portal.cli.client.streams import note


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
