"""Weekly windows and wake times, such as `Mon-Fri 19:00-23:00 Europe/Paris`. Pure."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
AND = " and "
MAX_LENGTH = 200
MINUTES_A_DAY = 24 * 60
_CLOCK = r"([0-9]{1,2}):([0-9]{2})"
# Word processors turn hyphens into dashes.
_DASHES = str.maketrans("\u2010\u2011\u2013\u2014\u2212", "-----")


@dataclass(frozen=True, slots=True)
class _Weekly:
    # Monday is 0.
    days: frozenset[int]
    start_minute: int
    zone: ZoneInfo

    def _dates_around(self, at: datetime) -> Iterator[date]:
        """Two weeks of dates, as a clock change can skip a window. They start yesterday, whose window may be open."""
        today = at.astimezone(self.zone).date()
        return (day for offset in range(-1, 16) if (day := today + timedelta(offset)).weekday() in self.days)

    def _moment(self, day: date, minute: int) -> datetime:
        """When the clock first shows this time. If a clock change skips it, the moment of the change."""
        wanted = datetime.combine(day, time()) + timedelta(minutes=minute)
        while (moment := wanted.replace(tzinfo=self.zone).astimezone(UTC)).astimezone(
            self.zone
        ).time() != wanted.time():
            wanted += timedelta(minutes=1)
        return moment


@dataclass(frozen=True, slots=True)
class Window(_Weekly):
    """`days` are the days on which the window opens. The end time is not part of the window."""

    # More than MINUTES_A_DAY if the window runs past midnight.
    end_minute: int

    def is_open(self, at: datetime) -> bool:
        return self.next_open(at) == at

    def next_open(self, at: datetime) -> datetime:
        """Returns `at` itself if the window is open then."""
        spans = ((self._moment(d, self.start_minute), self._moment(d, self.end_minute)) for d in self._dates_around(at))
        return next(max(start, at) for start, end in spans if end > max(start, at))


@dataclass(frozen=True, slots=True)
class Wake(_Weekly):
    def next_after(self, at: datetime) -> datetime:
        return next(moment for day in self._dates_around(at) if (moment := self._moment(day, self.start_minute)) > at)


@lru_cache(maxsize=1024)
def parse_window(text: str) -> Window:
    days, clocks, zone = _parts(text, rf"{_CLOCK} ?- ?{_CLOCK}", "Mon-Fri 19:00-23:00 UTC")
    start, end = _minute(*clocks[:2]), _minute(*clocks[2:], may_end_day=True)
    if start == end:
        raise ValueError("It ends when it starts. For a whole day, write 00:00-24:00.")
    return Window(days, start, zone, end if end > start else end + MINUTES_A_DAY)


def next_open(windows: str, at: datetime) -> datetime | None:
    """When all of the windows, joined by `AND`, are next open together. None if not within five weeks."""
    parsed, horizon = [parse_window(text) for text in windows.split(AND) if text], at + timedelta(weeks=5)
    while at < horizon:
        latest = max((window.next_open(at) for window in parsed), default=at)
        if latest == at:
            return at
        at = latest
    return None


@lru_cache(maxsize=1024)
def parse_wake(text: str) -> Wake:
    days, clocks, zone = _parts(text, _CLOCK, "Mon-Fri 08:00 Europe/Paris")
    return Wake(days, _minute(*clocks), zone)


def _parts(text: str, clocks: str, example: str) -> tuple[frozenset[int], list[str], ZoneInfo]:
    words = " ".join(text[: MAX_LENGTH + 1].translate(_DASHES).split())
    match = re.fullmatch(rf"([^0-9]+) {clocks} (\S+)", words) if len(text) <= MAX_LENGTH else None
    if match is None:
        raise ValueError(f"Write days, a time and a time zone, such as {example}.")
    days, *numbers, zone = match.groups()
    if zone.lower() not in _zones():
        raise ValueError(f"{zone} is not a time zone. Write UTC, or a name such as Europe/Paris.")
    return _days(days), numbers, ZoneInfo(_zones()[zone.lower()])


def _days(text: str) -> frozenset[int]:
    if text.lower() == "daily":
        return frozenset(range(7))
    days: set[int] = set()
    for part in text.split(","):
        first, dash, last = part.partition("-")
        start = _day(first)
        days.update((start + offset) % 7 for offset in range(((_day(last) - start) % 7 if dash else 0) + 1))
    return frozenset(days)


def _day(text: str) -> int:
    name = text.strip().lower()
    for number, day in enumerate(DAYS):
        if len(name) >= 3 and day.startswith(name):
            return number
    raise ValueError(f"{text.strip()!r} is not a day. Write days like Sat, Mon-Fri or Mon,Wed,Fri.")


def _minute(hours: str, minutes: str, *, may_end_day: bool = False) -> int:
    minute = int(hours) * 60 + int(minutes)
    if int(minutes) > 59 or minute > MINUTES_A_DAY - (not may_end_day):
        raise ValueError(f"{hours}:{minutes} is not a time of day.")
    return minute


@cache
def _zones() -> dict[str, str]:
    # `localtime` would mean something else on each machine.
    return {name.lower(): name for name in available_timezones() - {"localtime"}}
