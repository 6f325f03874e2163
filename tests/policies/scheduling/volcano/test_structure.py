import pytest
import yaml

from policies.scheduling.volcano import VERSIONS, check
from tests.policies.scheduling.volcano.configs import FIRST, adding, config, refusal, warnings


def last_plugin(text, version="1.15"):
    return yaml.safe_load(check(text, version).config)["tiers"][-1]["plugins"][-1]


@pytest.mark.parametrize("version", VERSIONS)
def test_a_misspelt_action_is_refused_even_where_volcano_would_drop_it_quietly(version):
    reason = refusal(config(actions="enqueue, allocate, backfil"), version)
    assert reason.startswith(f"Line 1: Volcano {version} has no action backfil")
    assert reason.endswith("Did you mean backfill?")
    assert ("skip it" in reason) == (version in ("1.12", "1.13"))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (config(actions="allocate,"), "Line 1: actions has a comma with no name"),
        (config(actions="allocate, Backfill"), "Did you mean backfill?"),
        (config(actions="allocate, gangpreempt"), "It came with 1.15."),
        (config(actions=""), "Line 1: There are no actions"),
        ("tiers: []\nactions: [allocate]", "Line 2: actions: Write one text with commas"),
        ("actions: allocate\ntiers: {plugins: []}", "Line 2: tiers: Write a list"),
        ("actions: allocate\ntiers:\n- plugins:\n  - gang", "Line 4: tiers[0].plugins[0]: Write a mapping"),
        (adding("[binpack]"), "Line 13: tiers[1].plugins[5].name: Write text"),
        (adding("binpack, arguments: [a]"), "Line 13: tiers[1].plugins[5].arguments: Write a mapping"),
        (adding("binpack, enableNodeOrder: 0"), "Line 13: enableNodeOrder must be true or false"),
        (config(more="metrics:\n  tls: {a: b}"), "Line 14: metrics.tls: Write text. Join nested names"),
        (config(more="metrics: [a]"), "Line 13: metrics: Write a mapping"),
        (config(more="configurations: {name: allocate}"), "Line 13: configurations: Write a list"),
        (config(more="actions: allocate"), "Line 13: The key 'actions' appears twice"),
    ],
)
def test_what_volcano_would_reject_is_refused_with_its_line(text, reason):
    assert reason in refusal(text, "1.14")


@pytest.mark.parametrize(
    ("plugin", "version"),
    [
        ("resource-strategy-fit, arguments: {resourceStrategyFitWeight: ten}", "1.13"),
        ("resource-strategy-fit, arguments: {resources: {cpu: {weight: heavy}}}", "1.15"),
        ("resource-strategy-fit, arguments: {sra: {resources: [nvidia.com/gpu]}}", "1.15"),
        ("deviceshare, arguments: {deviceshare.SchedulePolicy: 1}", "1.12"),
        ("predicates, arguments: {volumebinding.weight: 1.5}", "1.12"),
        ("tdm, arguments: {tdm.revocable-zone.night: n}", "1.7"),
        ("rescheduling, arguments: {interval: 300}", "1.15"),
        ("rescheduling, arguments: {interval: }", "1.15"),
        ("extender, arguments: {extender.managedResources: [1]}", "1.15"),
        ("rescheduling, arguments: {strategies: [{params: {thresholds: {cpu: 20.5}}}]}", "1.7"),
        ("predicates, arguments: {volumebinding.bindTimeoutSeconds: -1}", "1.15"),
    ],
)
def test_a_value_that_crashes_the_scheduler_is_refused(plugin, version):
    reason = refusal(adding(plugin), version)
    assert reason.startswith("Line 13: ")
    assert "the scheduler at every start" in reason


@pytest.mark.parametrize(
    ("name", "written", "saved"),
    [
        ("resource-strategy-fit", 'arguments: {resourceStrategyFitWeight: "10"}', {"resourceStrategyFitWeight": 10}),
        ("resource-strategy-fit", 'arguments: {sra: {enable: "true"}}', {"sra": {"enable": True}}),
        ("binpack", "arguments: {binpack.weight: 1e3}", {"binpack.weight": 1000}),
        ("binpack", "arguments: {Binpack.CPU: 5}", {"binpack.cpu": 5}),
        ("binpack", "Arguments: {binpack.cpu: 5}", {"binpack.cpu": 5}),
        ("tdm", "arguments: {TDM.revocable-zone.Night: 1:00-4:00}", {"tdm.revocable-zone.Night": "1:00-4:00"}),
        ("network-topology-aware", "arguments: {weight: '010'}", {"weight": 10}),
    ],
)
def test_an_argument_whose_intent_is_plain_is_put_right_with_a_warning(name, written, saved):
    text = adding(f"{name}, {written}")
    assert repr(last_plugin(text)["arguments"]) == repr(saved)
    assert [warning[:8] for warning in warnings(text)] == ["Line 13:"]
    assert warnings(check(text, "1.15").config) == []


def test_a_flag_in_the_wrong_case_and_in_quotes_is_corrected_and_cast_where_it_stands():
    text = config(second=["predicates", "proportion"]) + '  - enablepreemptable: "false"\n    name: drf\n'
    assert list(last_plugin(text).items()) == [("enablePreemptable", False), ("name", "drf")]
    corrected, cast = warnings(text)
    assert corrected.startswith("Line 10: enablepreemptable is corrected to enablePreemptable.")
    assert cast.startswith("Line 10: enablePreemptable was written in quotes")


def test_findings_under_a_corrected_key_keep_their_lines():
    assert refusal(adding("binpak").replace("tiers", "Tiers")).startswith("Line 13:")


@pytest.mark.parametrize(
    ("plugin", "version", "warning"),
    [
        ("magic, arguments: {power: '1'}", "1.15", "magic is not built into Volcano"),
        ("my-binpack", "1.15", "my-binpack is not built into Volcano"),
        ("capacity", "1.8", "capacity came with 1.9"),
        ("nodeorder", "1.15", "nodeorder is listed more than once"),
        ("cdp, enabledPreemptable: false", "1.15", "Did you mean enablePreemptable?"),
        ("cdp, enablepreemptable: false, enablePreemptable: true", "1.15", "ignores the key enablepreemptable"),
        ("binpack, enablePreemptable: false", "1.15", "enablePreemptable has no effect on binpack"),
        ("binpack, enableNamespaceOrder: 3", "1.8", "belongs to another version"),
        ("binpack, binpack.weight: 5", "1.15", "Indent it under arguments"),
        ("binpack, arguments: {enableNodeOrder: false}", "1.15", "Put it beside the plugin's name"),
        ("binpack, arguments: {binpack.wieght: 5}", "1.15", "Did you mean binpack.weight?"),
        ("binpack, arguments: {binpack.weight: 1.5}", "1.15", "must be a whole number"),
        ("binpack, arguments: {binpack.weight: true}", "1.15", "must be a whole number"),
        ("binpack, arguments: {binpack.cpu: -1}", "1.15", "below 0, so Volcano uses 1"),
        ("binpack, arguments: {binpack.resources: [a]}", "1.15", "must be text"),
        ("binpack, arguments: {binpack.resources.a/gpu: 2}", "1.15", "until a/gpu is named in binpack.resources"),
        ("deviceshare, arguments: {deviceshare.SchedulePolicy: 1}", "1.13", "must be text"),
        ("deviceshare, arguments: {deviceshare.SchedulePolicy: pack}", "1.13", "unless it is binpack or spread"),
        ("sla, arguments: {sla-waiting-time: 2d}", "1.15", "must be a duration"),
        ("usage, arguments: {cpu.weight: 2}", "1.7", "belongs to another version"),
    ],
)
def test_what_volcano_would_ignore_is_kept_as_written_with_a_warning(plugin, version, warning):
    text = adding(plugin)
    [found] = warnings(text, version)
    assert found.startswith("Line 13: ")
    assert warning in found
    assert yaml.safe_load(check(text, version).config) == yaml.safe_load(text)


@pytest.mark.parametrize(("slip", "meant"), [("binpak", "binpack"), ("Gang", "gang"), ("dfr", "drf")])
def test_a_near_miss_of_a_plugin_is_refused(slip, meant):
    assert refusal(config([*FIRST, slip])).endswith(f"no plugin {slip}, and would skip it. Did you mean {meant}?")


def test_the_arguments_of_actions_are_checked_too():
    text = config(more="configurations:\n- name: allocate\n  arguments: {predicateErrorCacheEnable: 'false'}")
    assert "predicateErrorCacheEnable: false" in check(text, "1.15").config
    assert warnings(text, "1.9")[0].startswith("Line 15: predicateErrorCacheEnable belongs to another version")


def test_a_name_is_quoted_short_and_printable():
    [warning] = warnings(adding(f'"a\\0{"b" * 5000}"'))
    assert warning.startswith("Line 13: a\\x00bbb")
    assert len(warning) < 500
