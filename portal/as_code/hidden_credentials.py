"""An export hides credentials. Applying it must keep the stored ones."""

from typing import Any

from django.core.exceptions import ValidationError

from core.documents.credentials import HIDDEN, has_hidden
from core.documents.findings import Location, dotted

NOT_STORED = f"{HIDDEN} stands for a credential that this portal does not have. Enter it."


def with_credentials(given: Any, stored: Any, shown: Any, at: Location = ()) -> Any:
    """Return `given` with each placeholder replaced by the stored credential. `shown` is the export of `stored`."""
    if not has_hidden(given):
        return given
    if given == shown:
        return stored
    if isinstance(given, dict):
        stored, shown = (stored, shown) if isinstance(shown, dict) else ({}, {})
        return {key: with_credentials(one, stored.get(key), shown.get(key), (*at, key)) for key, one in given.items()}
    if isinstance(given, list):
        pairs = list(zip(stored, shown, strict=True)) if isinstance(shown, list) else []
        return [with_credentials(one, *_partner(one, index, pairs), (*at, index)) for index, one in enumerate(given)]
    raise ValidationError({dotted(at): NOT_STORED})


def _partner(item: Any, index: int, pairs: list[tuple[Any, Any]]) -> tuple[Any, Any]:
    """A list may have been reordered, and a credential must not end up under another name."""
    here = pairs[index : index + 1]
    for pair in (*here, *pairs):
        if pair[1] == item:
            return pair
    if isinstance(item, dict):
        for pair in pairs if _label(item) else here:
            if isinstance(pair[1], dict) and _label(pair[1]) == _label(item):
                return pair
    return None, None


def _label(item: dict[str, Any]) -> Any:
    return item.get("name") or item.get("key")
