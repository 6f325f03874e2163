"""A parsed document with the line of each value, and ways to reach the values in it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from core.documents.findings import Finding, Location, Problem, Refused, dotted, printable

MAX_FINDINGS = 50
_LONGEST_MESSAGE = 2000


@dataclass
class YamlDocument:
    value: Any = None
    # A value in a mapping is on the line of its key.
    lines: dict[Location, int] = field(default_factory=dict)
    # The first line of each `|` block, the only kind of text whose lines are the file's own.
    blocks: dict[Location, int] = field(default_factory=dict)

    def line(self, *location: str | int) -> int | None:
        """Where a value was written. One that is missing, or came through an alias, gets its nearest parent's line."""
        parents = (location[:length] for length in range(len(location), -1, -1))
        return next((self.lines[parent] for parent in parents if parent in self.lines), None)

    def finding(self, at: Location, message: str) -> Finding:
        path, message = dotted(at), printable(message, _LONGEST_MESSAGE)
        return Finding(f"{path}: {message}" if path else message, self.line(*at), path)

    def refuse(self, problems: Iterable[Problem]) -> None:
        """Raise Refused if there are any problems. It lists the first ones, in the order of their lines."""
        if findings := [self.finding(*problem) for problem in islice(problems, MAX_FINDINGS)]:
            raise Refused(sorted(findings, key=lambda finding: finding.line or 0))

    def list_items(self, *kinds: str) -> list["YamlDocument"]:
        """The objects in a list of one of these kinds, as `kubectl get` prints it. Any other document is one object."""
        items = value_at(self.value, "items")
        if value_at(self.value, "kind") not in kinds or not isinstance(items, list):
            return [self]
        found = [YamlDocument(item, {(): self.line("items", index) or 1}) for index, item in enumerate(items)]
        for part in ("lines", "blocks"):
            for at, line in getattr(self, part).items():
                if len(at) > 2 and at[0] == "items":
                    getattr(found[at[1]], part)[at[2:]] = line
        return found


def value_at(data: Any, *path: str | int) -> Any:
    """The value at this path, or None if there is none."""
    for step in path:
        if isinstance(data, list) and isinstance(step, int):
            data = data[step] if step < len(data) else None
        else:
            data = data.get(step) if isinstance(data, dict) else None
    return data


def walk(value: Any, at: Location = ()) -> Iterator[tuple[Location, Any]]:
    """Yield the value and every value inside it, each with its location. A parent comes before its children."""
    yield at, value
    if isinstance(value, dict | list):
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from walk(child, (*at, step))
