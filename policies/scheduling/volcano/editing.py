"""Applies the form's edits to a configuration. Whatever the form does not show is kept."""

from collections.abc import Iterable, Sequence
from typing import Any

from clusters.volcano.config_syntax import emit
from policies.scheduling.volcano.arguments import cast, split_names
from policies.scheduling.volcano.catalog import ALL_ACTIONS, ALL_FLAGS, ALL_PLUGINS, VERSIONS, Release, release_of
from policies.scheduling.volcano.checking import new_plugin, review, template
from policies.scheduling.volcano.structure import plugins_of

STRATEGIES = ("priority", "gang", "conformance")
ALGORITHMS = ("overcommit", "drf", "deviceshare", "predicates", "proportion", "nodeorder", "binpack")

# A control's name and its new value:
#   action:preempt, plugin:gang, flag:gang:enablePreemptable    true or false
#   move:preempt                                                up or down
#   argument:binpack:binpack.weight                             what was typed; nothing removes the argument
#   template                                                    nothing; swaps one version's defaults for this one's
Edit = tuple[str, str]


class UnknownEdit(ValueError):
    pass


def is_template(text: str) -> bool:
    return any(text.splitlines() == template(version).splitlines() for version in VERSIONS)


def apply_edits(text: str, edits: Sequence[Edit], version: str) -> str | None:
    """Return the edited text, or None if it is too broken to edit. With no edits, comments and layout are kept."""
    if any(control == "template" for control, _ in edits) and is_template(text):
        text = template(version)
    edits = [edit for edit in edits if edit[0] != "template"]
    if not edits:
        return text
    config = review(text, version).config
    if config is None:
        return None
    for control, value in edits:
        _apply(config, control, value, release_of(version))
    return emit(config)


def place_for(name: str, present: Sequence[str], usual_order: Iterable[str]) -> int:
    """Return the position just after the last of `present` that usually comes before `name`."""
    order = list(usual_order)
    earlier = order[: order.index(name)]
    return max((index + 1 for index, other in enumerate(present) if other in earlier), default=0)


def _apply(config: dict[str, Any], control: str, value: str, release: Release) -> None:
    match control.split(":", 2), value:
        case ["action", name], "true" | "false" if name in ALL_ACTIONS:
            _switch_action(config, name, value == "true")
        case ["move", name], "up" | "down":
            _move_action(config, name, -1 if value == "up" else 1)
        case ["plugin", name], "true" if name in ALL_PLUGINS:
            _add_plugin(config, name)
        case ["plugin", name], "false":
            for plugin in reversed(plugins_of(config)):
                if plugin.name == name:
                    del config["tiers"][plugin.tier]["plugins"][plugin.position]
        case ["flag", name, flag], "true" | "false" if flag in ALL_FLAGS:
            if entry := _entry(config, name):
                entry[flag] = value == "true"
        case ["argument", name, key], _ if name in ALL_PLUGINS:
            argument = release.plugins.get(name, ALL_PLUGINS[name]).argument(key) or ALL_PLUGINS[name].argument(key)
            if not argument:
                raise UnknownEdit(f"{name} has no argument {key}.")
            if entry := _entry(config, name):
                _set_argument(entry, key, cast(value.strip(), argument.kind))
        case _:
            raise UnknownEdit(f"The form has no such choice as {control[:80]}.")


def _entry(config: dict[str, Any], name: str) -> dict[str, Any] | None:
    return next((plugin.entry for plugin in plugins_of(config) if plugin.name == name), None)


def _switch_action(config: dict[str, Any], name: str, on: bool) -> None:
    names = split_names(config.get("actions"))
    if on and name not in names:
        names.insert(place_for(name, names, ALL_ACTIONS), name)
    config["actions"] = ", ".join(other for other in names if on or other != name)


def _move_action(config: dict[str, Any], name: str, step: int) -> None:
    names = split_names(config.get("actions"))
    if name in names:
        index = names.index(name)
        names.insert(max(0, index + step), names.pop(index))
        config["actions"] = ", ".join(names)


def _add_plugin(config: dict[str, Any], name: str) -> None:
    if _entry(config, name):
        return
    # Beside its own group, wherever that is: overcommit and proportion only work together within one tier.
    group, usual_tier = (STRATEGIES, 0) if name in STRATEGIES else (ALGORITHMS, 1)
    tiers = config["tiers"] = config.get("tiers") or []
    if name not in group and len(tiers) == 1:
        usual_tier = 0
    number = next((plugin.tier for plugin in plugins_of(config) if plugin.name in group), usual_tier)
    while len(tiers) <= number:
        tiers.append({"plugins": []})
    plugins = tiers[number]["plugins"] = tiers[number].get("plugins") or []
    plugins.insert(place_for(name, [str(entry.get("name")) for entry in plugins], ALL_PLUGINS), new_plugin(name))


def _set_argument(entry: dict[str, Any], key: str, value: Any) -> None:
    arguments = entry.get("arguments") or {}
    if value != "":
        entry["arguments"] = arguments | {key: value}
    elif key in arguments:
        del arguments[key]
        if not arguments:
            del entry["arguments"]
