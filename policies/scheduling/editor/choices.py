"""Builds the form's controls from a configuration. Each control is named after its edit in `volcano.editing`."""

from dataclasses import dataclass, field
from typing import Any

from policies.scheduling.editor import help_texts
from policies.scheduling.volcano.arguments import split_names
from policies.scheduling.volcano.catalog import ALL_ACTIONS, ALL_PLUGINS, OFF_BY_DEFAULT, Argument, Release, release_of
from policies.scheduling.volcano.editing import ALGORITHMS, STRATEGIES, place_for
from policies.scheduling.volcano.structure import PluginEntry, plugins_of

# Longer lists of arguments are folded away.
_MOST_ARGUMENTS_IN_VIEW = 5
_INPUT_MODES = {"int": "numeric", "float": "decimal"}


@dataclass(frozen=True)
class Option:
    """A flag or an argument. A switch has a boolean `value`, and anything else has text."""

    control: str
    label: str
    value: bool | str
    help: str = ""
    default: str = ""
    input_mode: str = "text"
    choices: tuple[str, ...] = ()

    @property
    def is_switch(self) -> bool:
        return isinstance(self.value, bool)


@dataclass
class Choice:
    """An action or a plugin."""

    control: str
    name: str
    on: bool
    note: str = ""
    # Counted from 1, for an action that is on.
    position: int = 0
    options: list[Option] = field(default_factory=list)
    folded: bool = False

    @property
    def help(self) -> str:
        return help_texts.PARTS[self.name]


@dataclass(frozen=True)
class Choices:
    behaviours: list[Choice]
    strategies: list[Choice]
    algorithms: list[Choice]
    further: list[Choice]
    # Plugins that only the YAML shows.
    custom: list[str]

    @property
    def further_in_use(self) -> list[str]:
        return [choice.name for choice in self.further if choice.on]


def choices_for(config: dict[str, Any], version: str) -> Choices:
    release, plugins = release_of(version), plugins_of(config)
    placed = {plugin.name: plugin for plugin in reversed(plugins)}
    offered = [name for name in ALL_PLUGINS if name in release.plugins or name in placed]
    rows = {name: _plugin(name, placed.get(name), release) for name in offered}
    return Choices(
        behaviours=_behaviours(split_names(config.get("actions")), release),
        strategies=[rows[name] for name in STRATEGIES],
        algorithms=[rows[name] for name in ALGORITHMS if name in rows],
        further=[row for name, row in rows.items() if name not in STRATEGIES + ALGORITHMS],
        custom=[plugin.name for plugin in plugins if plugin.name not in ALL_PLUGINS and plugin.entry.get("name")],
    )


def _behaviours(written: list[str], release: Release) -> list[Choice]:
    on = [name for name in dict.fromkeys(written) if name in ALL_ACTIONS]
    # An action that is off is listed where it would be inserted, so that rows don't jump when ticked.
    names = list(on)
    for name in release.actions:
        if name not in names:
            names.insert(place_for(name, names, ALL_ACTIONS), name)
    return [
        Choice(
            f"action:{name}",
            name,
            name in on,
            note="" if name in release.actions else f"Not in {release}",
            position=on.index(name) + 1 if name in on else 0,
        )
        for name in names
    ]


def _plugin(name: str, placed: PluginEntry | None, release: Release) -> Choice:
    choice = Choice(f"plugin:{name}", name, placed is not None)
    if name not in release.plugins:
        choice.note = f"Not in {release}"
    elif placed:
        if placed.tier != (0 if name in STRATEGIES else 1):
            choice.note = f"In tier {placed.tier + 1}"
        arguments = release.plugins[name].arguments
        choice.folded = len(arguments) > _MOST_ARGUMENTS_IN_VIEW and name != "deviceshare"
        choice.options = _flags(placed, release)
        choice.options += [_argument(placed, one, key) for one in arguments for key in _keys(one, placed.arguments)]
    return choice


def _flags(plugin: PluginEntry, release: Release) -> list[Option]:
    options = []
    for flag, (label, explanation) in help_texts.FLAGS.get(plugin.name, {}).items():
        if release.honours(plugin.name, flag):
            value = plugin.entry.get(flag)
            on = value if isinstance(value, bool) else flag not in OFF_BY_DEFAULT
            options.append(Option(f"flag:{plugin.name}:{flag}", f"{plugin.name} {label} ({flag})", on, explanation))
    return options


def _keys(argument: Argument, values: dict[str, Any]) -> list[str]:
    """Return the keys that get a field. Lists and mappings are edited in the YAML."""
    if argument.kind in ("list", "map"):
        return []
    keys = [argument.name]
    if "*" in argument.name:
        listed = split_names(values.get(argument.name.partition(".*")[0]))
        keys = [argument.name.replace("*", name) for name in listed[:50]]
        keys += [key for key in values if argument.spell(key) == key]
    return [key for key in dict.fromkeys(keys) if not isinstance(values.get(key), list | dict)]


def _argument(plugin: PluginEntry, argument: Argument, key: str) -> Option:
    control, value = f"argument:{plugin.name}:{key}", plugin.arguments.get(key)
    explanation = help_texts.ARGUMENTS.get(argument.name, "")
    if argument.kind == "bool" and argument.default is not None:
        return Option(control, key, value if isinstance(value, bool) else argument.default, explanation)
    text = "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    choices = ("true", "false") if argument.kind == "bool" else argument.choices
    if choices and text and text not in choices:
        choices = (*choices, text)
    default = "" if argument.default is None else str(argument.default)
    return Option(control, key, text, explanation, default, _INPUT_MODES.get(argument.kind, "text"), choices)
