"""Keys and names that are nearly right, which Volcano ignores without a word."""

from collections.abc import Callable, Iterable
from difflib import SequenceMatcher
from typing import Any

from core.documents.findings import Location
from policies.scheduling.volcano.findings import Report


def near_miss(name: str, known: Iterable[str]) -> str | None:
    """The known name that this is a slip for. `my-binpack` is a name of its own, `binpak` and `gnag` are not."""
    scores = {}
    for candidate in known:
        if abs(len(candidate) - len(name)) <= 2:
            ours, theirs = name.lower(), candidate.lower()
            scores[candidate] = 0.99 if sorted(ours) == sorted(theirs) else SequenceMatcher(None, ours, theirs).ratio()
    best = max(sorted(scores), key=scores.__getitem__, default=None)
    return best if best and scores[best] >= 0.8 else None


def suggestion(name: str, known: Iterable[str]) -> str:
    return f" Did you mean {meant}?" if (meant := near_miss(name, known)) else ""


def one_of(known: Iterable[str]) -> Callable[[str], str | None]:
    spellings = {name.lower(): name for name in known}
    return lambda key: spellings.get(key.lower())


def correct_case(mapping: dict[str, Any], spell: Callable[[str], str | None], at: Location, report: Report) -> None:
    """Renames keys in place, keeping their order. One whose right spelling is there too stays an unknown key."""
    written = dict(mapping)
    mapping.clear()
    for key, value in written.items():
        right = spell(key) or key
        if right in written or right in mapping:
            right = key
        else:
            report.written_as[*at, right] = key
            report.warn((*at, right), f"{key} is corrected to {right}. Volcano ignores a key in the wrong letter case.")
        mapping[right] = value
