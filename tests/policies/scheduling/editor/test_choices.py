import json
import random

import pytest
import yaml

from clusters.volcano.config_syntax import emit
from policies.scheduling.editor.choices import choices_for
from policies.scheduling.volcano import VERSIONS, template
from policies.scheduling.volcano.catalog import release_of
from policies.scheduling.volcano.checking import review
from policies.scheduling.volcano.editing import apply_edits
from tests.policies.scheduling.volcano.configs import config

AWKWARD = [
    "y",
    "no",
    "010",
    "1e3",
    "",
    " a ",
    "a: b",
    "#c",
    "é\n😀",
    "<<",
    "\x85",
    "null",
    7,
    0.5,
    True,
    None,
    [{"n": 1}],
]
VALUES = {
    "int": [0, 10],
    "float": [1.5, 2],
    "bool": [True, False],
    "string": ["n", "010", "a/b, c"],
    "duration": ["5m"],
}


def some(rng, items, most):
    return rng.sample(list(items), rng.randint(0, min(most, len(items))))


def random_config(rng, version):
    release = release_of(version)
    tiers = [{"plugins": []} for _ in range(rng.randint(1, 4))]
    for name in some(rng, [*release.plugins, "magic"], 12):
        entry = {"name": name} | {flag: rng.random() < 0.5 for flag in some(rng, sorted(release.flags), 2)}
        known = [one for one in getattr(release.plugins.get(name), "arguments", []) if one.kind in VALUES]
        arguments = {one.name.replace("*", "a/b"): rng.choice(VALUES[one.kind]) for one in some(rng, known, 3)}
        if arguments := arguments | {key: rng.choice(AWKWARD) for key in some(rng, ["ours", "y", "<<"], 1)}:
            entry["arguments"] = arguments
        rng.choice(tiers)["plugins"].append(entry)
    return {"note": rng.choice(AWKWARD), "actions": ", ".join(some(rng, release.actions, 6)), "tiers": tiers}


def shown(text, version):
    """Each control of the form, with the value that a browser would send for it."""
    choices = choices_for(review(text, version).config, version)
    rows = [*choices.behaviours, *choices.strategies, *choices.algorithms, *choices.further]
    values = {row.control: row.on for row in rows} | {one.control: one.value for row in rows for one in row.options}
    return {control: json.dumps(value) if isinstance(value, bool) else value for control, value in values.items()}


def apart_from(text, control):
    """Everything that the control does not name, in order, as another YAML reader sees it."""
    kind, name, *key = control.split(":")
    tree = yaml.safe_load(text)
    tree["actions"] = [one for one in tree["actions"].split(", ") if one and (kind, name) != ("action", one)]
    entries = [(number, entry) for number, tier in enumerate(tree["tiers"]) for entry in tier["plugins"]]
    tree["tiers"] = [(number, entry) for number, entry in entries if (kind, name) != ("plugin", entry["name"])]
    for _, entry in entries:
        entry["arguments"] = entry.pop("arguments", {})
        if key and entry["name"] == name:
            (entry if kind == "flag" else entry["arguments"]).pop(key[0], None)
    return repr(tree)


@pytest.mark.parametrize("version", VERSIONS)
def test_yaml_and_form_round_trip_and_an_edit_changes_only_what_it_names(version):
    rng = random.Random(version)
    for _ in range(15):
        tree = random_config(rng, version)
        text = emit(tree)
        assert repr(review(text, version).config) == repr(yaml.safe_load(text)) == repr(tree)

        form = shown(text, version)
        resent = apply_edits(text, list(form.items()), version)
        assert shown(resent, version) == form

        for control in rng.sample(sorted(form), 4):
            value = {"true": "false", "false": "true"}.get(form[control]) or rng.choice(["3", "n", "a: b"])
            edited = apply_edits(text, [(control, value)], version)
            assert shown(edited, version)[control] == value
            assert apart_from(edited, control) == apart_from(text, control)
            assert len(yaml.safe_load(edited)["tiers"]) >= len(tree["tiers"])


@pytest.mark.parametrize("version", VERSIONS)
def test_every_choice_of_a_version_says_what_it_does(version):
    choices = choices_for({}, version)
    rows = [*choices.behaviours, *choices.strategies, *choices.algorithms, *choices.further]
    assert {row.name for row in rows if row.help} == {*release_of(version).actions, *release_of(version).plugins}


def test_ticking_the_defaults_in_any_order_gives_the_template():
    edits = [(control, on) for control, on in shown(template("1.15"), "1.15").items() if on == "true"]
    edits = [edit for edit in edits if edit[0].startswith(("action", "plugin"))]
    assert apply_edits("actions: ''", edits[::-1], "1.15") == template("1.15")


@pytest.mark.parametrize(
    ("edits", "actions"),
    [
        ([("action:reclaim", "true"), ("action:preempt", "true")], "enqueue, allocate, preempt, reclaim, backfill"),
        ([("move:backfill", "up")], "enqueue, backfill, allocate"),
        ([("move:enqueue", "down")], "allocate, enqueue, backfill"),
        ([("move:enqueue", "up"), ("move:backfill", "down")], "enqueue, allocate, backfill"),
    ],
)
def test_behaviours_take_their_usual_place_and_can_be_moved(edits, actions):
    assert yaml.safe_load(apply_edits(config(), edits, "1.15"))["actions"] == actions


def test_typed_arguments_get_their_types_and_an_emptied_one_is_removed():
    typed = {"weight": " 010 ", "resources": "nvidia.com/gpu", "resources.nvidia.com/gpu": "4"}
    edits = [(f"argument:binpack:binpack.{key}", value) for key, value in typed.items()]
    text = apply_edits(template("1.15"), edits, "1.15")
    assert list(yaml.safe_load(text)["tiers"][1]["plugins"][-1]["arguments"].values()) == [10, "nvidia.com/gpu", 4]
    assert apply_edits(text, [(control, "") for control, _ in edits], "1.15") == template("1.15")


def test_switching_the_template_replaces_only_an_untouched_one():
    assert apply_edits(template("1.15"), [("template", "")], "1.10") == template("1.10")
    assert apply_edits(config(), [("template", "")], "1.10") == config()
