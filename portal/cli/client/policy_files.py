"""Reads policy files."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from core.documents.reading import MAX_BYTES
from portal.cli.client.errors import ExitCode, Failure


@dataclass(frozen=True)
class PolicyFile:
    name: str
    data: bytes

    @classmethod
    def read(cls, path: str, *, may_be_empty: bool = False) -> Self:
        name = "standard input" if path == "-" else path
        try:
            if path == "-":
                data = sys.stdin.buffer.read(MAX_BYTES + 1) if sys.stdin else b""
            else:
                with Path(path).open("rb") as file:
                    data = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise Failure(ExitCode.REFUSED, f"{name} cannot be read: {error.strerror}.") from None
        if len(data) > MAX_BYTES:
            raise Failure(ExitCode.REFUSED, f"{name} is over the limit of 1 MiB.")
        if not data.strip() and not may_be_empty:
            # Usually the command that should have written it has failed.
            raise Failure(ExitCode.REFUSED, f"{name} is empty. To remove a policy, use `config-policies delete`.")
        return cls(name, data)

    def locate(self, message: str, field: str = "") -> str:
        """Put the file's name and the line number before the portal's message."""
        found = re.match(r"Line (\d+): ", message)
        place, problem = (f"{self.name}, line {found[1]}", message[found.end() :]) if found else (self.name, message)
        return f"{place}: {problem}" if field in problem else f"{place}: {field}: {problem}"
