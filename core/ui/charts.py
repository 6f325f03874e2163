"""Draws percentages over time as SVG. Positions are percentages too, so text keeps its size at any width."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby, pairwise
from math import isfinite
from statistics import median_low
from typing import Any

from django.template.loader import render_to_string
from django.utils import timezone

from core.ui.parts import Tone

COLOURS = 6
MAX_TICKS = 5
HOVER_COLUMNS = 96
TICK_MINUTES = (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440, 2880, 10080)


@dataclass(frozen=True)
class Series:
    """Values from 0 to 100, oldest first. None is a gap."""

    label: str
    points: Sequence[tuple[datetime, float | None]]


@dataclass(frozen=True)
class Threshold:
    label: str
    value: float
    tone: Tone = "warning"


@dataclass(frozen=True)
class Window:
    label: str
    start: datetime
    end: datetime


@dataclass(frozen=True)
class TimeChart:
    """Write `{{ chart }}` in a template."""

    title: str
    series: Sequence[Series]
    start: datetime
    end: datetime
    thresholds: Sequence[Threshold] = ()
    window: Window | None = None

    def __str__(self) -> str:
        return render_to_string("ui/chart.html", {"chart": self})

    def lines(self) -> list[dict[str, Any]]:
        lines = []
        for index, series in enumerate(self.series):
            stretches = groupby(self._points(series), lambda point: point[1] is not None)
            runs = [[(self._x(at), _y(value)) for at, value in run] for known, run in stretches if known]
            drawn = [" ".join(f"{x},{y}" for x, y in run) for run in runs]
            lines.append(
                {
                    "label": series.label,
                    "colour": index % COLOURS,
                    # "h0" gives a lone sample a length, so that it shows as a dot.
                    "path": "".join(f"M{points}h0" for points in drawn),
                    "area": "".join(
                        f"M{run[0][0]},100 {points} {run[-1][0]},100Z" for run, points in zip(runs, drawn, strict=True)
                    ),
                    "summary": _summary([value for _, value in self._points(series) if value is not None]),
                }
            )
        return lines

    def has_data(self) -> bool:
        return any(value is not None for series in self.series for _, value in self._points(series))

    def limits(self) -> list[dict[str, Any]]:
        # Labels take turns at each end, so that close thresholds stay readable.
        return [
            {"threshold": threshold, "y": _y(threshold.value), "at_start": index % 2 == 0}
            for index, threshold in enumerate(self.thresholds)
        ]

    def shade(self) -> dict[str, float] | None:
        if self.window is None:
            return None
        left, right = self._x(self.window.start), self._x(self.window.end)
        return {"x": left, "width": round(right - left, 2)} if right > left else None

    def ticks(self) -> list[tuple[float, str]]:
        span = self.end - self.start
        steps = (timedelta(minutes=minutes) for minutes in TICK_MINUTES)
        step = next((step for step in steps if span <= step * MAX_TICKS), timedelta(days=span.days // MAX_TICKS + 1))
        start = timezone.localtime(self.start)
        midnight = start.replace(hour=0, minute=0, second=0, microsecond=0)
        first = midnight + (start - midnight) // step * step
        times = [at for count in range(MAX_TICKS + 2) if self.start <= (at := first + count * step) <= self.end]
        return [(self._x(at), f"{at:%H:%M}" if at.hour or at.minute else f"{at.day} {at:%b}") for at in times]

    def columns(self) -> list[dict[str, Any]]:
        """Return vertical strips, each of which shows the nearest samples on hover."""
        samples = [(series.label, dict(self._points(series))) for series in self.series]
        times = sorted({at for _, values in samples for at in values})
        if not times:
            return []
        spacing = median_low([later - earlier for earlier, later in pairwise(times)] or [self.end - self.start])
        sampled = [sorted(values) for _, values in samples]
        shown = times[:: -(-len(times) // HOVER_COLUMNS)]
        edges = [0, *((self._x(earlier) + self._x(later)) / 2 for earlier, later in pairwise(shown)), 100]
        columns = []
        for at, (left, right) in zip(shown, pairwise(edges), strict=True):
            texts = [f"{timezone.localtime(at):%d %b %H:%M %Z}"]
            for (label, values), own in zip(samples, sampled, strict=True):
                index = bisect_left(own, at - spacing / 2)
                value = values[own[index]] if index < len(own) and own[index] <= at + spacing else None
                texts.append(f"{label}: {'no data' if value is None else f'{value:.1f}%'}")
            columns.append(
                {"x": round(left, 2), "width": round(right - left, 2), "at": self._x(at), "text": "\n".join(texts)}
            )
        return columns

    def _points(self, series: Series) -> list[tuple[datetime, Any]]:
        return [
            (at, value if value is not None and isfinite(value) else None)
            for at, value in series.points
            if self.start <= at <= self.end
        ]

    def _x(self, at: datetime) -> float:
        return _percent((at - self.start) / (self.end - self.start) * 100) if self.end > self.start else 0


def _y(value: float) -> float:
    return _percent(100 - value)


def _percent(value: float) -> float:
    return round(min(max(value, 0), 100), 2)


def _summary(values: list[float]) -> str:
    return f"from {min(values):.0f}% to {max(values):.0f}%, last {values[-1]:.0f}%" if values else "no data"
