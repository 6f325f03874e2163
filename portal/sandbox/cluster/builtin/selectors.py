"""Parses the label and field selectors of a list request."""

import re
from collections.abc import Callable
from typing import Any

from clusters.kube.resources import Manifest
from portal.sandbox.cluster.builtin.errors import Refusal

COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^(]*\))")
TERM = re.compile(r"(!?)([\w./-]+)(?:\s*(==?|!=)\s*([^\s=]*)|\s+(in|notin)\s*\((.*)\))?")


def matcher(label_selector: str, field_selector: str) -> Callable[[Manifest], bool]:
    labels, fields = _parse(label_selector), _parse(field_selector)

    def matches(item: Manifest) -> bool:
        present = item["metadata"].get("labels", {})
        return all(test(present.get(key)) for key, test in labels) and all(
            test(_field(item, path)) for path, test in fields
        )

    return matches


def _parse(selector: str) -> list[tuple[str, Callable[[str | None], bool]]]:
    return [_term(text.strip()) for text in COMMA_OUTSIDE_BRACKETS.split(selector) if text.strip()]


def _term(text: str) -> tuple[str, Callable[[str | None], bool]]:
    if not (parts := TERM.fullmatch(text)):
        raise Refusal("BadRequest", f"unable to parse requirement: {text}")
    negated, key, comparison, value, membership, listed = parts.groups()
    if not comparison and not membership:
        return key, lambda found: (found is None) == bool(negated)
    values = [value] if comparison else [item.strip() for item in listed.split(",")]
    return key, lambda found: (found in values) != (comparison == "!=" or membership == "notin")


def _field(item: Any, path: str) -> str:
    for step in path.split("."):
        item = item.get(step, "") if isinstance(item, dict) else ""
    return str(item).lower() if isinstance(item, bool) else str(item)
