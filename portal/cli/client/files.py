"""Reads the policy files and folders that are named on the command line."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from core.documents.findings import DocumentError
from core.documents.reading import MAX_BYTES, decode_text
from portal.cli.client.output import ExitCode, Failure, note, printable

SUFFIXES = (".yaml", ".yml", ".json")
# The portal's own limits.
MAX_FILES = 1000
MAX_TOTAL_BYTES = 2 * MAX_BYTES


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


def gather(paths: Sequence[str]) -> list[dict[str, str]]:
    files, seen, size = [], set[str](), 0
    for path in (one for given in paths for one in _files_at(given)):
        if (real := path if path == "-" else os.path.realpath(path)) in seen:
            continue
        seen.add(real)
        file = PolicyFile.read(path, may_be_empty=True)
        size += len(file.data)
        if len(seen) > MAX_FILES or size > MAX_TOTAL_BYTES:
            raise Failure(ExitCode.REFUSED, f"Give at most {MAX_FILES:,} files, of 2 MiB together.")
        try:
            files.append({"name": printable(file.name), "text": decode_text(file.data)})
        except DocumentError as error:
            raise Failure(ExitCode.REFUSED, file.locate(str(error))) from None
    return files


def _files_at(path: str) -> list[str]:
    if not path:
        raise Failure(ExitCode.USAGE, "The name after -f is empty.")
    try:
        found = list(_walk(Path(path), set())) if path != "-" and Path(path).is_dir() else [path]
    except OSError as error:
        raise Failure(ExitCode.REFUSED, f"{error.filename} cannot be read: {error.strerror}.") from None
    if not found:
        raise Failure(ExitCode.REFUSED, f"{path} has no file that ends in {', '.join(SUFFIXES)}.")
    return found


def _walk(folder: Path, visited: set[Path]) -> Iterator[str]:
    """Follow symbolic links. If a linked folder were skipped, --prune would delete the objects in it."""
    visited.add(folder.resolve())
    for path in sorted(path for path in folder.iterdir() if not path.name.startswith(".")):
        if path.is_dir():
            yield from () if path.resolve() in visited else _walk(path, visited)
        elif path.suffix.lower() in SUFFIXES:
            yield str(path)
        else:
            note(f"Skipped {path}, because its name does not end in .yaml, .yml or .json.")
