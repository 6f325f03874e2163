"""A small language for what a document may hold. Problems never quote a value, which may be a secret."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from difflib import get_close_matches
from itertools import islice
from typing import Any

from core.documents.findings import Problem
from core.documents.reading import MAX_DEPTH, Location

Shape = Callable[[Any, Location], Iterable[Problem]]

MOST_PROBLEMS = 20
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def holds(test: Callable[[Any], Any], expected: str) -> Shape:
    return lambda value, at: () if test(value) else [(at, f"must be {expected}.")]


def all_of(*shapes: Shape) -> Shape:
    """Stops at the first that objects, so each may rely on those before it."""
    return lambda value, at: next(filter(None, (list(islice(one(value, at), MOST_PROBLEMS)) for one in shapes)), [])


ANYTHING = holds(lambda _: True, "anything")
TEXT = holds(lambda value: isinstance(value, str), "text")
FLAG = holds(lambda value: isinstance(value, bool), "true or false")
NUMBER = holds(lambda value: type(value) in (int, float), "a number")
WHOLE = all_of(
    holds(lambda value: not (isinstance(value, str) and value.isdecimal()), "a whole number, without quotes"),
    holds(lambda value: not isinstance(value, float), "a whole number, without a decimal point"),
    holds(lambda value: type(value) is int, "a whole number"),
)
MAPPING = holds(lambda value: isinstance(value, dict), "a mapping of keys to values")
LIST = holds(lambda value: isinstance(value, list), "a list")


def whole(least: int, most: int | None = None) -> Shape:
    if most is None:
        return all_of(WHOLE, holds(lambda value: value >= least, f"{least} or more"))
    return all_of(WHOLE, holds(lambda value: least <= value <= most, f"from {least} to {most:,}"))


def matching(pattern: str, expected: str) -> Shape:
    return all_of(TEXT, holds(re.compile(pattern, re.DOTALL).fullmatch, expected))


def one_of(*choices: str) -> Shape:
    return holds(lambda value: value in choices, f"one of {', '.join(choices)}")


def list_of(item: Shape) -> Shape:
    return all_of(LIST, lambda value, at: (p for index, one in enumerate(value) for p in item(one, (*at, index))))


def map_of(item: Shape, key: Shape = ANYTHING) -> Shape:
    def check(value: dict[str, Any], at: Location) -> Iterator[Problem]:
        for name, one in value.items():
            yield from ((where, f"has a key that {text}") for where, text in key(name, (*at, name)))
            yield from item(one, (*at, name))

    return all_of(MAPPING, check)


def either(expected: str, by_type: Mapping[type, Shape]) -> Shape:
    return lambda value, at: by_type.get(type(value), holds(lambda _: False, expected))(value, at)


def record(fields: Mapping[str, Shape], required: str = "", *, is_open: bool = False) -> Shape:
    """A key without a value is not set. An open record takes other keys too, unless they look like a slip."""

    def check(value: dict[str, Any], at: Location) -> Iterator[Problem]:
        for key, one in value.items():
            if key in fields:
                yield from () if one is None else fields[key](one, (*at, key))
            elif meant := _meant(key, fields):
                yield (*at, key), f"is not a known key. Did you mean {meant}?"
            elif not is_open:
                known = f" The keys here are {', '.join(fields)}." if len(fields) <= 6 else ""
                yield (*at, key), f"is not a known key.{known}"
        yield from (((*at, key), "is required.") for key in required.split() if value.get(key) is None)

    return all_of(MAPPING, check)


def each(shape: Shape, keys: str) -> dict[str, Shape]:
    return dict.fromkeys(keys.split(), shape)


def variants(tag: str, kinds: Mapping[str, Mapping[str, Shape]], shared: Mapping[str, Shape]) -> Shape:
    """`tag` says which keys there are. A partial configuration may leave it out."""
    common = {tag: one_of(*kinds), **shared}
    tagged = {name: record({**common, **fields}) for name, fields in kinds.items()}
    untagged = record({key: shape for fields in (common, *kinds.values()) for key, shape in fields.items()})
    return all_of(MAPPING, lambda value, at: tagged.get(str(value.get(tag)), untagged)(value, at))


def distinct(key: str, normal: Callable[[Any], Any] = str) -> Shape:
    def check(items: list[dict[str, Any]], at: Location) -> Iterator[Problem]:
        seen = set()
        for index, item in enumerate(items):
            if normal(item[key]) in seen:
                yield (*at, index, key), "is the same as in an earlier entry."
            seen.add(normal(item[key]))

    return check


def plain_json(value: Any, at: Location) -> Iterator[Problem]:
    """What every database can store."""
    if len(at) > MAX_DEPTH:
        yield at[:2], f"is nested deeper than {MAX_DEPTH} levels."
    elif isinstance(value, dict):
        for key, one in value.items():
            if isinstance(key, str) and not _UNSTORABLE.search(key):
                yield from plain_json(one, (*at, key))
            else:
                yield at, "has a key that is not plain text."
    elif isinstance(value, list):
        for index, one in enumerate(value):
            yield from plain_json(one, (*at, index))
    elif isinstance(value, str):
        if _UNSTORABLE.search(value):
            yield at, "holds a character that cannot be stored."
    elif not (value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))):
        yield at, "is not a value that JSON can hold."


def _meant(key: str, known: Iterable[str]) -> str | None:
    spellings = {name.lower(): name for name in known}
    typed = key[:60].lower()
    swapped = [name for name in spellings if sorted(name) == sorted(typed)]
    return next((spellings[name] for name in swapped or get_close_matches(typed, spellings, 1, 0.75)), None)
