"""The errors and warnings of a check, each with its place in the document."""

from collections.abc import Iterable
from dataclasses import dataclass

_LONGEST_KEY = 80

# The keys and list positions that lead to a value.
Location = tuple[str | int, ...]
# A place, and the message about it.
Problem = tuple[Location, str]


@dataclass(frozen=True)
class Finding:
    message: str
    line: int | None = None
    # Such as `invariant_config.bind_mounts[0].host_path`. Empty for the document as a whole.
    path: str = ""

    def __str__(self) -> str:
        return f"Line {self.line}: {self.message}" if self.line else self.message


class Refused(ValueError):
    """The document is not accepted, for these reasons."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self.findings = list(findings)
        super().__init__(" ".join(map(str, self.findings)))


class DocumentError(Refused):
    """The document is not accepted, for one reason that concerns no single field."""

    def __init__(self, problem: str, line: int | None = None) -> None:
        super().__init__([Finding(problem, line)])
        self.problem, self.line = problem, line


def dotted(at: Location) -> str:
    """Write a location as a path, such as `spec.clusters[0]`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{printable(step, _LONGEST_KEY)}" for step in at)
    return "".join(steps).removeprefix(".")


def printable(text: str, longest: int) -> str:
    """Shorten a user's text in the middle, and escape the characters that a page or PostgreSQL cannot hold."""
    short = text if len(text) <= longest else f"{text[: longest // 2]}…{text[-longest // 2 :]}"
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in short)
