"""Steps on nodes as actions store them. Every step in this package that has a tag of its own can be read back."""

from functools import cache, reduce
from importlib import import_module
from operator import or_
from pkgutil import iter_modules
from typing import Any

import msgspec

from actions import steps
from actions.steps.base import NodeStep
from clusters.kube.resources import Manifest


def from_json(stored: list[Manifest]) -> tuple[NodeStep, ...]:
    return tuple(msgspec.convert(step, _any_step()) for step in stored)


@cache
def _any_step() -> Any:
    modules = (import_module(f"{steps.__name__}.{found.name}") for found in iter_modules(steps.__path__))
    classes = {item for module in modules for item in vars(module).values() if isinstance(item, type)}
    return reduce(or_, (item for item in classes if issubclass(item, NodeStep)))
