"""What a check has to say, and where."""

from collections.abc import Iterable
from dataclasses import dataclass

from core.documents.reading import Location

_LONGEST_KEY = 80

# Where, and the rest of a sentence that starts with that path.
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
    def __init__(self, findings: Iterable[Finding]) -> None:
        self.findings = list(findings)
        super().__init__(" ".join(map(str, self.findings)))


def dotted(at: Location) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{_shown(step)}" for step in at).removeprefix(".")


def _shown(key: str) -> str:
    # A key may be endless, or hold what neither a page nor PostgreSQL can.
    short = key if len(key) <= _LONGEST_KEY else f"{key[:_LONGEST_KEY]}…"
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in short)
