"""Sets of buckets, stored as an int with one bit for each (bucket 0 is lowest), so that set operations are fast."""

import re
import sys
from array import array
from collections.abc import Iterable, Iterator, Sequence

from clusters.metrics.history import MISSING

_DIGITS = bytes.maketrans(b"\0\1", b"01")
# No reading is negative, so the byte with a float's sign tells MISSING from all of them.
_SIGN_AT = 3 if sys.byteorder == "little" else 0
_MISSING_SIGN = array("f", [MISSING]).tobytes()[_SIGN_AT]
_IS_READING = bytes(ord("0" if byte == _MISSING_SIGN else "1") for byte in range(256))


def between(first: int, stop: int) -> int:
    """As `range(first, stop)`, without negative buckets."""
    first = max(first, 0)
    return (1 << stop) - (1 << first) if stop > first else 0


def where(flags: Iterable[int]) -> int:
    return int(bytes(flags).translate(_DIGITS)[::-1] or b"0", 2)


def with_readings(row: Sequence[float]) -> int:
    return int(array("f", row).tobytes()[_SIGN_AT::4].translate(_IS_READING)[::-1] or b"0", 2)


def at_least(row: Sequence[float], limit: float, among: int) -> int:
    if not among:
        return 0
    first = newest(among)
    part = row[first : among.bit_length()]
    return where(map(float(limit).__le__, part)) << first & among if max(part, default=MISSING) >= limit else 0


def newest(buckets: int) -> int:
    return (buckets & -buckets).bit_length() - 1


def oldest(buckets: int) -> int:
    return buckets.bit_length() - 1


def spread(buckets: int, length: int) -> int:
    """Each of the buckets and those that follow it in time, `length` in all."""
    covered = 1
    while buckets and covered < length:
        step = min(covered, length - covered)
        buckets, covered = buckets | buckets >> step, covered + step
    return buckets


def runs(buckets: int, bridging: int = 0) -> Iterator[range]:
    """Runs of consecutive buckets, oldest first. A run continues across a gap of up to `bridging` buckets."""
    length = buckets.bit_length()
    for run in re.finditer(f"1+(?:0{{1,{bridging}}}1+)*" if bridging else "1+", f"{buckets:b}"):
        yield range(length - run.end(), length - run.start())
