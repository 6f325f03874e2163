"""Collects what the checks have to say about one configuration."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from core.documents.findings import Finding, Location, printable

_LONGEST_MESSAGE = 400


@dataclass
class Report:
    line_of: Callable[[Location], int | None]
    errors: list[Finding] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)
    # The lines of keys whose letter case was corrected are still filed under what was written.
    written_as: dict[Location, str] = field(default_factory=dict)

    def refuse(self, at: Location | None, message: str) -> None:
        self.errors.append(self._finding(at, message))

    def warn(self, at: Location | None, message: str) -> None:
        self.warnings.append(self._finding(at, message))

    def _finding(self, at: Location | None, message: str) -> Finding:
        message = printable(message, _LONGEST_MESSAGE)
        if at is None:
            return Finding(message)
        written = tuple(self.written_as.get(at[: index + 1], step) for index, step in enumerate(at))
        return Finding(message, self.line_of(written))


def by_line(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(dict.fromkeys(findings), key=lambda finding: (finding.line is None, finding.line))
