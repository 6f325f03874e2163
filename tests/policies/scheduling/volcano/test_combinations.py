import pytest

from policies.scheduling.volcano import VERSIONS, change_warnings, check, template
from tests.policies.scheduling.volcano.configs import FIRST, SECOND, USUAL, adding, config, refusal, warnings, without

PREEMPT, RECLAIM = f"{USUAL}, preempt", f"{USUAL}, reclaim"
HIERARCHY = "drf, enableHierarchy: true"
NO_DRF = without(SECOND, "drf")


def sharing(*modes, plugin="deviceshare", prefix="deviceshare", value="true"):
    return f"{plugin}, arguments: {{{', '.join(f'{prefix}.{mode}Enable: {value}' for mode in modes)}}}"


def old_sharing(*modes):
    return config(second=[sharing(*modes, plugin="predicates", prefix="predicate"), "proportion"])


@pytest.mark.parametrize("version", VERSIONS)
def test_each_template_passes_its_own_check_unchanged(version):
    checked = check(template(version), version)
    assert (checked.config, checked.warnings) == (template(version), [])
    assert ("capacity" in checked.config) == (version == "1.10") != ("proportion" in checked.config)


REFUSED = {
    "hierarchical drf beside proportion": (config(second=[HIERARCHY, *NO_DRF]), "1.15", "Line 8: drf with enableHier"),
    "hierarchical drf a tier above proportion": (
        config([*FIRST, HIERARCHY], NO_DRF),
        "1.15",
        "Line 7: drf with enable",
    ),
    "vGPU and GPU sharing": (adding(sharing("VGPU", "GPUSharing")), "1.15", "Line 13: deviceshare.VGPUEnable and"),
    "vGPU and GPU number": (adding(sharing("VGPU", "GPUNumber")), "1.9", "make the scheduler exit"),
    "two modes in quotes": (adding(sharing("GPUSharing", "GPUNumber", value='"true"')), "1.12", "scheduler exit"),
    "two modes on predicates": (
        old_sharing("GPUSharing", "GPUNumber"),
        "1.7",
        "Line 8: predicate.GPUSharingEnable and",
    ),
    "proportion and capacity": (adding("capacity"), "1.15", "Line 13: proportion and capacity"),
    "no allocate": (config(actions="enqueue, backfill"), "1.15", "Line 1: Without allocate"),
    "vGPU without predicates": (config(second=[sharing("VGPU")]), "1.15", "Line 8: deviceshare needs predicates"),
    "deviceshare before 1.9": (adding("deviceshare"), "1.8", "Line 13: deviceshare came with 1.9"),
    "vGPU on predicates after 1.8": (old_sharing("VGPU"), "1.9", "Line 8: Volcano 1.9 ignores predicate.VGPUEnable"),
}


@pytest.mark.parametrize(("text", "version", "reason"), REFUSED.values(), ids=REFUSED)
def test_a_combination_that_breaks_scheduling_is_refused(text, version, reason):
    assert reason in refusal(text, version)


SILENT = ["priority, enablePreemptable: false", FIRST[1]]
WARNED = {
    "no shares": (config(second=without(SECOND, "proportion")), ["Without proportion or capacity"]),
    "no enqueue": (config(actions="allocate, backfill"), ["Line 1: Without enqueue"]),
    "no backfill": (config(actions="enqueue, allocate"), ["Line 1: Without backfill"]),
    "no predicates": (config(second=without(SECOND, "predicates")), ["Without predicates"]),
    "predicates turned off": (
        config(second=["predicates, enablePredicate: false", *without(SECOND, "predicates")]),
        ["Line 8: With enablePredicate: false on predicates, Volcano 1.15 places no pod"],
    ),
    "no gang": (config(without(FIRST, "gang")), ["Without gang"]),
    "preempt with nobody to choose victims": (config(SILENT, actions=PREEMPT), ["Line 1: preempt never evicts"]),
    "preempt without priority or gang": (
        config(["conformance"], actions=PREEMPT),
        ["Line 1: preempt never evicts, because it needs priority or gang", "Without gang"],
    ),
    "preempt with gang's flag left out": (
        config(["priority", "gang", "conformance"], actions=PREEMPT),
        ["Line 5: gang helps to choose victims"],
    ),
    "preempt with drf in a later tier": (
        config(second=["drf", *NO_DRF], actions=PREEMPT),
        ["Line 8: drf chooses victims apart from priority", "Line 8: Tier 2 can choose victims without conformance"],
    ),
    "preempt with conformance alone": (
        config([*SILENT, "conformance"], actions=PREEMPT),
        ["Line 6: conformance alone"],
    ),
    "preempt without conformance": (
        config(without(FIRST, "conformance"), actions=PREEMPT),
        ["Line 4: Tier 1 can choose victims without conformance, so preempt can evict system pods"],
    ),
    "reclaim without shares": (
        config(second=without(SECOND, "proportion"), actions=RECLAIM),
        ["Line 1: Without proportion, capacity or hierarchical drf, reclaim evicts", "Without proportion or capacity"],
    ),
    "reclaim with nobody starving": (
        config(["conformance"], actions=RECLAIM),
        ["Line 1: reclaim never evicts, because it needs priority or gang", "Without gang"],
    ),
    "reclaim with the default tiers": (
        config(actions=RECLAIM),
        ["Line 11: reclaim asks proportion only when an earlier tier", "without conformance, so reclaim can evict"],
    ),
    "reclaim with capacity and gang in one tier": (
        config([*FIRST, "capacity"], ["predicates"], actions=RECLAIM),
        ["enableReclaimable: false on gang allows it, but can break gangs"],
    ),
    "overcommit a tier above proportion": (
        config([*FIRST, "overcommit"], ["proportion", "predicates"]),
        ["Line 9: Once overcommit admits a job, proportion is not asked"],
    ),
}


@pytest.mark.parametrize(("text", "expected"), WARNED.values(), ids=WARNED)
def test_a_combination_that_surprises_is_saved_with_just_its_warnings(text, expected):
    found = warnings(text)
    assert len(found) == len(expected), found
    assert all(part in warning for part, warning in zip(expected, found, strict=True)), found


@pytest.mark.parametrize(
    ("text", "version"),
    [
        (config(actions=PREEMPT), "1.15"),
        (config([FIRST[0], "gang, enableReclaimable: no", FIRST[2], "capacity"], ["predicates"], RECLAIM), "1.15"),
        (adding(sharing("VGPU")), "1.9"),
        (adding(sharing("VGPU", "GPUSharing", value="false")), "1.15"),
        (old_sharing("VGPU"), "1.8"),
    ],
)
def test_following_the_advice_leaves_no_warning(text, version):
    assert warnings(text, version) == []


def test_reclaim_needs_no_starving_plugin_before_1_11():
    assert warnings(config(["conformance", "proportion"], ["predicates"], RECLAIM), "1.10") == [
        "Without gang, a job's pods start one by one instead of all together or not at all."
    ]


@pytest.mark.parametrize(
    ("old", "new", "version", "expected"),
    [
        (config(), adding("binpack"), "1.15", []),
        (adding(sharing("VGPU")), adding(sharing("VGPU"), actions=PREEMPT), "1.15", []),
        (config(), adding(sharing("VGPU")), "1.14", ["Restart the scheduler"]),
        (adding(sharing("VGPU")), adding(sharing("VGPU", value="false")), "1.15", ["Restart the scheduler"]),
        (adding(sharing("VGPU")), config(), "1.15", ["Write deviceshare.VGPUEnable: false", "Restart"]),
        (adding(sharing("VGPU")), adding(sharing("GPUNumber")), "1.15", ["the scheduler exits", "Restart"]),
        (old_sharing("VGPU"), config(), "1.8", ["Write predicate.VGPUEnable: false", "Restart"]),
        ("actions: [", config(), "1.15", []),
        (config(), adding("predicates, arguments: {volumebinding.weight: 2}"), "1.12", ["only when it starts"]),
        (config(), adding("predicates, arguments: {volumebinding.weight: 2}"), "1.11", []),
    ],
)
def test_a_change_says_what_a_reload_will_miss(old, new, version, expected):
    found = change_warnings(old, new, version)
    assert all(part in warning.message for part, warning in zip(expected, found, strict=True))
