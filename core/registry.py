"""The one way to plug into a package: it declares a `Registry`, and `portal/plugins.py` fills it."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any, TypeVar

Key = TypeVar("Key")
Plugin = TypeVar("Plugin")


def import_path(function: Any) -> Any:
    return f"{function.__module__}.{function.__qualname__}"


class Registry(dict[Key, Plugin]):
    """Plugins of one type, in the order in which they were added. `key` gives the key of a plugin."""

    def __init__(self, key: Callable[[Plugin], Key] = import_path) -> None:
        self._key = key

    def add(self, *plugins: Plugin) -> None:
        for plugin in plugins:
            if (key := self._key(plugin)) in self:
                raise ValueError(f"A plugin is already registered for {key}. Give each plugin a key of its own.")
            self[key] = plugin

    def load(self, path: str) -> None:
        """Import `package.module:NAME` and add it. If it is a class, add an instance."""
        found = resolve_name(path)
        self.add(found() if isinstance(found, type) else found)
