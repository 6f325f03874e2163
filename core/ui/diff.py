"""Compares two JSON values field by field."""

import json
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Row:
    """None on a side means that the field is absent there."""

    field: str
    before: str | None
    after: str | None


def compare_fields(before: Any, after: Any) -> tuple[list[Row], list[Row]]:
    """Return the fields that changed, and those that did not."""
    old, new = ({} if side is None or side == {} else _flatten(side, ()) for side in (before, after))
    changed: list[Row] = []
    same: list[Row] = []
    for path in old | new:
        row = Row(".".join(path) or "value", _text(old, path), _text(new, path))
        (same if path in old and path in new and old[path] == new[path] else changed).append(row)
    return changed, same


def _flatten(value: Any, path: tuple[str, ...]) -> dict[tuple[str, ...], Any]:
    if not isinstance(value, dict) or not value:
        return {path: value}
    return {inner: leaf for key, item in value.items() for inner, leaf in _flatten(item, (*path, str(key))).items()}


def _text(side: dict[tuple[str, ...], Any], path: tuple[str, ...]) -> str | None:
    if path not in side:
        return None
    value = side[path]
    if isinstance(value, str) and value:
        return value
    nested = isinstance(value, list) and any(isinstance(item, dict | list) for item in value)
    return json.dumps(value, ensure_ascii=False, indent=2 if nested else None, default=str)
