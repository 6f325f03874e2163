"""Compares a month's GPU-hours with a budget, and forecasts the rest of the month. Pure: no Django, I/O or clock."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

DAY = timedelta(days=1)
# A whole week, so that a weekend neither raises nor lowers the forecast.
RATE_DAYS = 7
# The percentages of a budget at which a message is sent.
LEVELS = (80, 100)


@dataclass(frozen=True)
class Month:
    """One calendar month of a workspace. All hours are GPU-hours that its pods held, whether busy or idle."""

    start: datetime
    end: datetime
    now: datetime
    budget_hours: float | None
    used_hours: float
    hours_per_day: float
    # The total so far at the start of the month, at the end of each day, and now.
    totals: list[tuple[datetime, float]]

    @property
    def used_percent(self) -> float | None:
        return 100 * self.used_hours / self.budget_hours if self.budget_hours else None

    @property
    def level(self) -> int:
        """The highest of `LEVELS` that has been reached, or 0."""
        # Sums of floats are not exact, and 79.99999999 must count as 80.
        return max((level for level in LEVELS if round(self.used_percent or 0, 6) >= level), default=0)

    @property
    def is_spent(self) -> bool:
        return self.level == 100

    @property
    def forecast_hours(self) -> float:
        return self.used_hours + self.hours_per_day * ((self.end - self.now) / DAY)

    @property
    def runs_out_at(self) -> datetime | None:
        """None if the budget is spent already, or lasts until the end of the month."""
        if not self.budget_hours or self.is_spent or self.forecast_hours <= self.budget_hours:
            return None
        return self.now + DAY * ((self.budget_hours - self.used_hours) / self.hours_per_day)


def first_day_needed(today: date) -> date:
    return min(today.replace(day=1), today - RATE_DAYS * DAY)


def month_of(hours_by_day: Mapping[date, float], budget_hours: float | None, now: datetime, zone: tzinfo) -> Month:
    """`hours_by_day` starts at `first_day_needed`, or earlier."""

    def midnight(day: date) -> datetime:
        # In UTC, because Python subtracts two times of one zone without regard to daylight saving time.
        return datetime.combine(day, time(), zone).astimezone(UTC)

    today = now.astimezone(zone).date()
    first = today.replace(day=1)
    totals, used = [(midnight(first), 0.0)], 0.0
    for day in (first + offset * DAY for offset in range(today.day)):
        used += hours_by_day.get(day, 0)
        totals.append((min(midnight(day + DAY), now), used))

    # The days before a team's first use do not count, or a new team's forecast would be far too low.
    since = max(min(hours_by_day, default=today), today - RATE_DAYS * DAY)
    recent = sum(hours for day, hours in hours_by_day.items() if since <= day <= today)
    per_day = recent / (max(now - midnight(since), timedelta(hours=1)) / DAY)
    return Month(midnight(first), midnight((first + 31 * DAY).replace(day=1)), now, budget_hours, used, per_day, totals)
