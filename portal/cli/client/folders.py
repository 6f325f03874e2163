"""Gathers the files that `diff` and `apply` are pointed at."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from core.documents.findings import DocumentError
from core.documents.reading import MAX_BYTES, decode_text
from portal.cli.client.errors import ExitCode, Failure
from portal.cli.client.policy_files import PolicyFile
from portal.cli.client.streams import note
from portal.cli.client.text import printable

SUFFIXES = (".yaml", ".yml", ".json")
# The portal's own limits.
MAX_FILES = 1000
MAX_TOTAL_BYTES = 2 * MAX_BYTES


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
    """Follows links, since --prune would delete what a folder that was passed over holds."""
    visited.add(folder.resolve())
    for path in sorted(path for path in folder.iterdir() if not path.name.startswith(".")):
        if path.is_dir():
            yield from () if path.resolve() in visited else _walk(path, visited)
        elif path.suffix.lower() in SUFFIXES:
            yield str(path)
        else:
            note(f"Skipped {path}, which is not named as YAML or JSON.")
