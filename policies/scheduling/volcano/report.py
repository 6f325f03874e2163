"""Collects the errors and warnings about one configuration, and finds misspelt keys and names."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any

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


def near_miss(name: str, known: Iterable[str]) -> str | None:
    """Return the known name that was probably meant. `my-binpack` is a name of its own, but `binpak` is not."""
    scores = {}
    for candidate in known:
        if abs(len(candidate) - len(name)) <= 2:
            ours, theirs = name.lower(), candidate.lower()
            scores[candidate] = 0.99 if sorted(ours) == sorted(theirs) else SequenceMatcher(None, ours, theirs).ratio()
    best = max(sorted(scores), key=scores.__getitem__, default=None)
    return best if best and scores[best] >= 0.8 else None


def suggestion(name: str, known: Iterable[str]) -> str:
    return f" Did you mean {meant}?" if (meant := near_miss(name, known)) else ""


def speller(known: Iterable[str]) -> Callable[[str], str | None]:
    spellings = {name.lower(): name for name in known}
    return lambda key: spellings.get(key.lower())


def correct_case(mapping: dict[str, Any], spell: Callable[[str], str | None], at: Location, report: Report) -> None:
    """Renames keys in place, keeping their order. A key is left alone if its right spelling is there too."""
    written = dict(mapping)
    mapping.clear()
    for key, value in written.items():
        right = spell(key) or key
        if right in written or right in mapping:
            right = key
        else:
            report.written_as[*at, right] = key
            report.warn((*at, right), f"{key} is corrected to {right}. Volcano ignores a key in the wrong letter case.")
        mapping[right] = value
