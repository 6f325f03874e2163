"""The interface of the sandbox's two metric stores."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True, slots=True)
class Series:
    name: str
    labels: dict[str, str]
    # (Unix seconds, value), oldest first.
    samples: list[tuple[float, float]]

    @property
    def identity(self) -> tuple[tuple[str, str], ...]:
        """As in Prometheus, an empty label is no label."""
        return tuple(sorted(pair for pair in {**self.labels, "__name__": self.name}.items() if pair[1]))


class Metrics(Protocol):
    url: str

    def write(self, series: Iterable[Series]) -> None:
        """Add samples. Raises ValueError for one that is older than the newest of its own series."""

    def newest_sample_at(self) -> float | None:
        """Return the time in Unix seconds, or None while the store is empty."""
