from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from actions.proposals.schedules import parse_wake, parse_window
from tests.support.fuzzing import fuzzing

SEEDED = fuzzing(400)
DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
MINUTE = timedelta(minutes=1)


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("window", "at", "opens"),
    [
        # 1 January 2030 is a Tuesday.
        ("Mon-Fri 19:00-23:00 UTC", "2030-01-01 19:00", "2030-01-01 19:00"),
        ("Mon-Fri 19:00-23:00 UTC", "2030-01-01 23:00", "2030-01-02 19:00"),
        ("Mon-Fri 19:00-23:00 UTC", "2030-01-04 23:30", "2030-01-07 19:00"),
        ("Fri 22:00-06:00 UTC", "2030-01-05 05:59", "2030-01-05 05:59"),
        ("Fri 22:00-06:00 UTC", "2030-01-04 05:59", "2030-01-04 22:00"),
        ("Sat-Mon, wed 00:00-24:00 utc", "2030-01-01 12:00", "2030-01-02 00:00"),
        ("Daily 9:00 \u2013 10:00 Asia/Kolkata", "2030-01-01 00:00", "2030-01-01 03:30"),
        # Paris skips from 02:00 to 03:00 on 31 March, and has that hour twice on 27 October.
        ("Sun 02:30-04:00 Europe/Paris", "2030-03-31 00:00", "2030-03-31 01:00"),
        ("Sun 02:10-02:50 Europe/Paris", "2030-03-31 00:00", "2030-04-07 00:10"),
        ("Sun 02:00-03:00 Europe/Paris", "2030-10-27 01:30", "2030-10-27 01:30"),
    ],
)
def test_when_a_window_next_opens(window, at, opens):
    assert parse_window(window).next_open(utc(at)) == utc(opens)


@pytest.mark.parametrize(
    ("schedule", "at", "wakes"),
    [
        ("Mon-Fri 08:00 Europe/Paris", "2030-01-04 07:00", "2030-01-07 07:00"),
        ("Mon-Fri 08:00 Europe/Paris", "2030-03-29 12:00", "2030-04-01 06:00"),
        ("Sun 02:30 Europe/Paris", "2030-03-30 12:00", "2030-03-31 01:00"),
        ("Sun 02:30 Europe/Paris", "2030-10-27 00:30", "2030-11-03 01:30"),
    ],
)
def test_the_next_wake_follows_the_local_clock_and_comes_once(schedule, at, wakes):
    assert parse_wake(schedule).next_after(utc(at)) == utc(wakes)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("Mon-Fri 19:00-23:00", "a time zone"),
        ("19:00-23:00 UTC", "Write days"),
        ("Mon-Fry 19:00-23:00 UTC", "'Fry' is not a day"),
        ("Mon 19:00-25:00 UTC", "25:00 is not a time"),
        ("Mon 19:60-23:00 UTC", "19:60 is not a time"),
        ("Mon 19:00-19:00 UTC", "ends when it starts"),
        ("Mon 19:00-23:00 Paris", "Paris is not a time zone"),
        ("Mon 19:00-23:00 ../../etc/passwd", "not a time zone"),
    ],
)
def test_a_malformed_window_says_what_is_wrong(text, why):
    with pytest.raises(ValueError, match=why):
        parse_window(text)


CHANGES = {
    "UTC": "2030-01-01 00:00",
    "Europe/Paris": "2030-03-31 01:00",
    "America/New_York": "2030-11-03 06:00",
    "Australia/Lord_Howe": "2030-10-05 15:30",
    "America/Santiago": "2030-09-08 04:00",
}


@st.composite
def cases(draw):
    zone = draw(st.sampled_from(list(CHANGES)))
    days = draw(st.sets(st.integers(0, 6), min_size=1))
    start, length = draw(st.integers(0, 47)) * 30, draw(st.integers(1, 47)) * 30
    clocks = "-".join("{:02}:{:02}".format(*divmod(minute % 1440, 60)) for minute in (start, start + length))
    window = parse_window(f"{','.join(DAYS[day] for day in days)} {clocks} {zone}")
    at = utc(CHANGES[zone]) + draw(st.integers(-180, 180) | st.integers(-3000, 3000)) * MINUTE
    return window, at, days, start, length, ZoneInfo(zone)


@SEEDED
@given(cases())
def test_a_window_is_open_when_the_wall_clock_says_so(case):
    window, at, days, start, length, zone = case
    local = at.astimezone(zone)
    # In an hour that comes twice, the clock's first showing counts: it is as if it stood still until it caught up.
    while local.fold:
        at -= MINUTE
        local = at.astimezone(zone)
        assert window.is_open(at) == window.is_open(case[1])
    into_week = local.weekday() * 1440 + local.hour * 60 + local.minute
    assert window.is_open(at) == any((into_week - day * 1440 - start) % (7 * 1440) < length for day in days)


@SEEDED
@given(cases(), st.floats(0, 1, exclude_max=True))
def test_it_opens_then_and_no_earlier(case, fraction):
    window, at = case[:2]
    opens = window.next_open(at)
    assert at <= opens <= at + timedelta(days=15) and window.is_open(opens)
    if opens > at:
        assert not window.is_open(opens - timedelta(seconds=1))
        assert not window.is_open(at + (opens - at - MINUTE) * fraction)
