"""The small data classes that views pass to the shared templates."""

from dataclasses import dataclass, field
from typing import Literal

from django.db.models import Q

Tone = Literal["neutral", "accent", "info", "success", "warning", "danger"]


@dataclass(frozen=True)
class Link:
    """A button, a menu item or a breadcrumb."""

    label: str
    url: str
    icon: str = ""
    post: bool = False
    # Adds `next`, so that a form or confirmation returns to this page. A POST always does.
    returns: bool = False
    danger: bool = False
    primary: bool = False
    # In a table's row: a button of its own, outside the More Actions menu.
    visible: bool = False


@dataclass(frozen=True)
class Tab:
    """A part of a list, chosen with `?tab=key`."""

    key: str
    label: str
    condition: Q = field(default_factory=Q)


@dataclass(frozen=True)
class Section:
    """A group of a form's fields. A tuple among them shares one row."""

    title: str
    fields: list[str | tuple[str, ...]]
    text: str = ""


@dataclass(frozen=True)
class Segment:
    """A part of a stacked bar."""

    label: str
    value: float
    tone: Tone = "accent"
