"""Checks each key, action and plugin by itself. Where the intent is clear, it corrects the configuration in place."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from clusters.volcano.config_syntax import LENIENT, SchedulerConfig
from core.documents.findings import Location, dotted
from core.documents.validation import problems_in
from policies.scheduling.volcano.arguments import cast_in_place, check_arguments
from policies.scheduling.volcano.catalog import ALL_ACTIONS, ALL_FLAGS, ALL_PLUGINS, Component, Release
from policies.scheduling.volcano.report import Report, correct_case, near_miss, speller, suggestion


@dataclass(frozen=True)
class PluginEntry:
    """A plugin's entry, and where it stands."""

    entry: dict[str, Any]
    tier: int
    position: int

    @property
    def name(self) -> str:
        return str(self.entry.get("name"))

    @property
    def arguments(self) -> dict[str, Any]:
        return self.entry.get("arguments") or {}

    @property
    def at(self) -> Location:
        return ("tiers", self.tier, "plugins", self.position)


def plugins_of(config: dict[str, Any]) -> list[PluginEntry]:
    """List the plugins of a configuration that fits `SchedulerConfig`."""
    return [
        PluginEntry(entry, number, position)
        for number, tier in enumerate(config.get("tiers") or [])
        for position, entry in enumerate(tier.get("plugins") or [])
    ]


class StructureCheck:
    def __init__(self, release: Release, report: Report) -> None:
        self.release, self.report = release, report
        self.plugins_seen: set[str] = set()

    def check(self, config: dict[str, Any]) -> bool:
        """Return whether the lists and mappings are where Volcano expects them. If not, it cannot be edited."""
        self.keys(config, ("actions", "tiers", "configurations", "metrics"), ())
        if isinstance(config.get("actions"), str | None):
            self.actions(config.get("actions"))
        for tier, at in _entries(config, ("tiers",)):
            self.keys(tier, ("plugins",), at)
            for plugin, plugin_at in _entries(tier, (*at, "plugins")):
                self.plugin(plugin, plugin_at)
        for entry, at in _entries(config, ("configurations",)):
            self.configuration(entry, at)
        # This comes last, since the steps above correct the letter case of keys.
        problems = list(problems_in(SchedulerConfig, config))
        for at, message in problems:
            self.report.refuse(at, f"{dotted(at)}: {message}")
        return all(at[0] == "metrics" and len(at) > 1 for at, _ in problems)

    def keys(self, mapping: dict[str, Any], known: tuple[str, ...], at: Location) -> None:
        correct_case(mapping, speller(known), at, self.report)
        for key in mapping:
            if key not in known:
                self.unknown_key(key, known, at)

    def unknown_key(self, key: str, known: Iterable[str], at: Location) -> None:
        self.report.warn((*at, key), f"Volcano ignores the key {key} here. It is kept.{suggestion(key, known)}")

    def actions(self, text: str | None) -> None:
        at, example = ("actions",), 'actions: "enqueue, allocate, backfill"'
        if not text or not text.strip():
            self.report.refuse(at, f"There are no actions, so nothing would be scheduled. Add {example}.")
            return
        names = [name.strip() for name in text.split(",")]
        outcome = "skip it silently" if self.release.minor in LENIENT else "reject the whole file"
        for name in list(dict.fromkeys(names))[:50]:
            if not name:
                self.report.refuse(at, "actions has a comma with no name beside it. Remove the comma.")
            elif name not in self.release.actions:
                known = ALL_ACTIONS.get(name)
                hint = f" It came with 1.{known.since}." if known else suggestion(name, self.release.actions)
                self.report.refuse(at, f"{self.release} has no action {name}, and would {outcome}.{hint}")
            elif names.count(name) > 1:
                self.report.warn(at, f"{name} is listed more than once, and runs each time.")

    def plugin(self, entry: dict[str, Any], at: Location) -> None:
        known = ("name", "arguments", *self.release.flags)
        correct_case(entry, speller(known), at, self.report)
        name = self.name(entry, at)
        part = self.release.plugins.get(name)
        if name and not part:
            self.unknown_plugin(name, (*at, "name"))
        if name and name in self.plugins_seen:
            self.report.warn(at, f"{name} is listed more than once. The form shows only its first entry.")
        self.plugins_seen.add(name)
        for key in entry:
            if key in self.release.flags:
                self.flag(entry, (*at, key), part)
            elif key in ALL_FLAGS:
                self.report.warn((*at, key), f"{key} belongs to another version, and {self.release} ignores it.")
            elif part and part.argument(key):
                self.report.warn((*at, key), f"{key} is ignored here. Indent it under arguments.")
            elif key not in known:
                self.unknown_key(key, known, at)
        self.arguments(entry, part, at)

    def name(self, entry: dict[str, Any], at: Location) -> str:
        name = entry.get("name")
        if name is None or name == "":
            self.report.warn(at, "This entry has no name, so Volcano skips it.")
        return name if isinstance(name, str) else ""

    def unknown_plugin(self, name: str, at: Location) -> None:
        if name == "deviceshare":
            self.report.refuse(at, f"deviceshare came with 1.9. In {self.release}, predicates shares GPUs.")
        elif name in ALL_PLUGINS:
            self.report.warn(at, f"{name} came with 1.{ALL_PLUGINS[name].since}, so {self.release} skips it.")
        elif meant := near_miss(name, ALL_PLUGINS):
            self.report.refuse(at, f"Volcano has no plugin {name}, and would skip it. Did you mean {meant}?")
        else:
            self.report.warn(at, f"{name} is not built into Volcano. It is kept, and works only if you installed it.")

    def flag(self, entry: dict[str, Any], at: Location, part: Component | None) -> None:
        key = str(at[-1])
        if entry[key] is None:
            self.report.warn(at, f"{key} has no value, so Volcano uses its default.")
        elif not cast_in_place(entry, at, "bool", self.report):
            self.report.refuse(at, f"{key} must be true or false. Volcano would reject the whole file.")
        elif part and not self.release.honours(part.name, key):
            self.report.warn(at, f"{key} has no effect on {part.name} in {self.release}.")

    def arguments(self, entry: dict[str, Any], part: Component | None, at: Location) -> None:
        values = entry.get("arguments")
        if isinstance(values, dict) and part:
            check_arguments(values, part, self.release, (*at, "arguments"), self.report)

    def configuration(self, entry: dict[str, Any], at: Location) -> None:
        self.keys(entry, ("name", "arguments"), at)
        name = self.name(entry, at)
        if name and name not in self.release.actions:
            hint = suggestion(name, self.release.actions)
            self.report.warn(at, f"{name} is not an action of {self.release}. Its arguments are kept unchecked.{hint}")
        self.arguments(entry, self.release.actions.get(name), at)


def _entries(parent: dict[str, Any], at: Location) -> list[tuple[dict[str, Any], Location]]:
    """The mappings in the list at the end of `at`. `SchedulerConfig` reports whatever else is there."""
    items = parent.get(str(at[-1]))
    listed = enumerate(items) if isinstance(items, list) else ()
    return [(item, (*at, index)) for index, item in listed if isinstance(item, dict)]
