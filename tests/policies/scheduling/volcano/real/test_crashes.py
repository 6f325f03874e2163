"""Each check that claims a crash or a rejected file, tried on a real scheduler. These need Volcano's programs."""

import pytest

from clusters.volcano.scheduler_config import read_config
from policies.scheduling.models import Load
from policies.scheduling.scheduler_log import judge
from policies.scheduling.volcano.catalog import release_of
from policies.scheduling.volcano.checking import change_warnings
from tests.policies.scheduling.volcano.real.support import (
    BASE,
    MIDDLE,
    NEW,
    OLD,
    PLAIN,
    config,
    plugin,
    said,
    survives,
    template_of,
)
from tests.support.volcano.player import PAUSED
from tests.support.volcano.scene import Scene

CRASH = "the scheduler at every start"


@pytest.fixture
def fresh(player_for):
    """Some arguments are read only once, and some stay on. So these tests begin with a new scheduler."""
    scene = Scene(1).queue("default").job("running", 1, 1, on=["n0"]).job("job", 1, 1, made=True)
    return lambda version: player_for(version, scene, anew=True)


def with_arguments(name, arguments):
    return config(f"{PLAIN}, shuffle", [*(one for one in BASE if one != name), plugin(name, arguments)])


def wrong_values(arguments):
    return {one.name.replace("*", "zone"): 5 if one.kind in ("string", "duration") else "wrong" for one in arguments}


def threshold(value):
    """The plugin first reads it when the interval has passed."""
    return {"interval": "1ms", "strategies": [{"name": "lowNodeUtilization", "params": {"thresholds": {"cpu": value}}}]}


@pytest.mark.parametrize(
    ("version", "name", "arguments"),
    [
        *(
            pytest.param(version, part.name, wrong_values([argument]), id=f"{version}-{argument.name}")
            for version in (OLD, MIDDLE, NEW)
            for part in release_of(template_of(version)).plugins.values()
            for argument in part.arguments
            if argument.crashes
        ),
        (NEW, "extender", {"extender.managedResources": [5]}),
        (NEW, "resource-strategy-fit", {"resources": {"cpu": {"type": "MostAllocated", "weight": "heavy"}}}),
        (NEW, "resource-strategy-fit", {"sra": {"resources": ["nvidia.com/gpu"]}}),
        (NEW, "predicates", {"volumebinding.bindTimeoutSeconds": -1}),
        (NEW, "rescheduling", threshold(20.5)),
    ],
)
def test_a_wrong_value_crashes_the_scheduler(fresh, version, name, arguments):
    text = with_arguments(name, arguments)
    assert CRASH in said(version, text)
    assert not survives(fresh(version), text)


@pytest.mark.parametrize("version", [NEW, MIDDLE, OLD])
def test_no_other_argument_of_the_wrong_type_crashes_it(fresh, version):
    texts = [
        with_arguments(part.name, wrong_values(one for one in part.arguments if not one.crashes))
        for part in release_of(template_of(version)).plugins.values()
        if part.arguments
    ]
    texts.insert(0, with_arguments("rescheduling", threshold(20)))
    assert not any(CRASH in said(version, text) for text in texts)
    assert survives(fresh(version), *texts)


@pytest.mark.parametrize(
    ("version", "name", "mode"),
    [(OLD, "predicates", "GPUNumber"), (MIDDLE, "deviceshare", "GPUNumber"), (NEW, "deviceshare", "VGPU")],
)
def test_two_gpu_modes_make_it_exit_and_after_v1_7_so_does_one_that_was_removed(fresh, version, name, mode):
    one, other = ({f"{name.removesuffix('s')}.{each}Enable": True} for each in ("GPUSharing", mode))
    both, first, second = (with_arguments(name, arguments) for arguments in (one | other, one, other))
    assert "make the scheduler exit" in said(version, both)
    assert not survives(fresh(version), both)
    warned = any("scheduler exits" in found.message for found in change_warnings(first, second, template_of(version)))
    assert warned == (version != OLD) == (not survives(fresh(version), first, second))


def test_a_mode_that_is_turned_off_or_has_its_old_name_does_not_count(fresh):
    first = with_arguments("deviceshare", {"deviceshare.VGPUEnable": True})
    sharing = plugin("deviceshare", {"deviceshare.VGPUEnable": False, "deviceshare.GPUSharingEnable": True})
    second = config(PLAIN, [plugin("predicates", {"predicate.VGPUEnable": True}), sharing])
    assert "ignores predicate.VGPUEnable" in said(NEW, second)
    assert survives(fresh(NEW), first, second)


def test_volume_binding_is_read_only_at_the_start(fresh):
    first, second = (with_arguments("predicates", {"volumebinding.weight": value}) for value in (1, "wrong"))
    assert "only when it starts" in change_warnings(first, second, template_of(NEW))[0].message
    assert survives(fresh(NEW), first, second)


GOOD, HIERARCHY = config(PLAIN, BASE), {"name": "drf", "enableHierarchy": True}
# The portal's words, the text, and the releases that reject it.
FILES = [
    ("has no action tpyo", config("allocate, tpyo", BASE), (OLD, NEW)),
    ("has no action Allocate", config("enqueue, Allocate", BASE), (OLD, NEW)),
    ("a comma with no name", config("allocate,", BASE), (OLD, NEW)),
    ("There are no actions", config("", BASE), (OLD, NEW)),
    ("Write one text with commas", config(["allocate"], BASE), (OLD, MIDDLE, NEW)),
    ("Write a list", "actions: allocate\ntiers: {plugins: []}\n", (OLD, MIDDLE, NEW)),
    ("Write a mapping", "actions: allocate\ntiers: [{plugins: [gang]}]\n", (OLD, MIDDLE, NEW)),
    ("reject the whole file", config(PLAIN, [{"name": "gang", "enableJobOrder": "maybe"}]), (OLD, MIDDLE, NEW)),
    ("in quotes", config(PLAIN, [{"name": "gang", "enableJobOrder": "false"}]), (OLD, MIDDLE, NEW)),
    ("conflicts with proportion", config(PLAIN, [*BASE, HIERARCHY]), (OLD, MIDDLE, NEW)),
    ("conflicts with proportion", config(PLAIN, [HIERARCHY], BASE), ()),
    ("Join nested names", GOOD + "metrics: {tls: {name: x}}\n", (OLD, MIDDLE, NEW)),
    ("ignores the key action", GOOD + "action: tpyo\n", ()),
    ("reads only the first", GOOD + "---\nactions: tpyo\n", ()),
    ("ends the YAML document", GOOD + "...\nactions: tpyo\n", ()),
    ("actions", "actions: tpyo\n" + GOOD, ()),
    ("listed more than once", config("allocate, allocate", BASE), ()),
    ("has no name, so Volcano skips it", config(PLAIN, [*BASE, {"arguments": {}}]), ()),
    ("", "actions: allocate\ntiers: [{plugins: [{name: gang, enableJobOrder: n}]}]\n", ()),
]


@pytest.mark.parametrize(
    ("version", "words", "text", "rejected_by"),
    [pytest.param(version, *case, id=f"{version}-{case[0]}") for version in (NEW, MIDDLE, OLD) for case in FILES],
)
def test_the_portal_reads_a_file_as_the_scheduler_does(player_for, version, words, text, rejected_by):
    assert words in said(version, text)
    volcano = player_for(version).volcano
    start, written = len(volcano.log()), read_config(Scene(version=version).live_config().scheduler, text)
    volcano.configure(text)
    verdict, why = judge(volcano.log()[start:], written)
    volcano.configure(PAUSED)
    assert verdict == (Load.REJECTED if version in rejected_by else Load.LOADED), why
    assert bool(written.problem) == (version in rejected_by)


def test_after_a_rejected_file_it_keeps_the_old_one_and_starts_with_its_defaults(player_for):
    volcano, rejected = player_for(NEW).volcano, config("tpyo", BASE)

    def actions():
        return volcano.log().rpartition("Final state: actions=")[2].partition(",")[0]

    volcano.configure(rejected)
    assert actions() == "[shuffle]"
    volcano.start_scheduler(rejected)
    volcano.run_cycles()
    assert actions() == "[enqueue allocate backfill]"
    volcano.configure(PAUSED)
