import json
import textwrap
from datetime import timedelta

import pytest

from policies.gpu.format import KINDS, Refused, as_yaml, manifest_from, read_manifest
from policies.gpu.format.definition import FIELDS
from tests.policies.gpu.format.manifests import COMMON, OWN, RESEARCH, full, manifest

PRINTED = """\
apiVersion: gpu.kubeon.io/v1
kind: GpuPolicy
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"gpu.kubeon.io/v1"}
    owner: platform
  creationTimestamp: "2026-01-05T10:00:00Z"
  generation: 3
  labels:
    team: ml
  managedFields:
  - manager: kubectl
  name: overflow
  resourceVersion: "812"
  uid: 0b1f
spec:
  kind: Burst
status:
  pendingApprovals: 2
"""


def refusals(text):
    with pytest.raises(Refused) as refused:
        read_manifest(text)
    return [str(finding) for finding in refused.value.findings]


def with_line(kind, line):
    """The line becomes the sixth."""
    idle = "  idle: {for: 2h}\n" if kind == "ScaleToZero" and not line.startswith("idle:") else ""
    return (
        f"apiVersion: gpu.kubeon.io/v1\nkind: GpuPolicy\nmetadata: {{name: a}}\nspec:\n  kind: {kind}\n  {line}\n{idle}"
    )


def test_a_manifest_is_typed_and_kept_as_written():
    read = read_manifest(RESEARCH)
    assert (read.name, read.kind, read.spec.mode) == ("research-idle", "ScaleToZero", "Approve")
    assert (read.spec.idle.below_percent, read.spec.idle.duration) == (5, timedelta(hours=2))
    assert read.spec.wake.schedule == "Mon-Fri 08:00 Europe/Paris"
    assert read.data["spec"]["idle"] == {"gpuUtilizationBelow": "5%", "for": "2h"}
    assert read.line("spec", "idle", "for") == 8


def test_defaults_are_read_but_not_written_into_the_manifest():
    read = manifest_from(manifest())
    spec = read.spec
    assert (spec.mode, spec.window, spec.wake.schedule, spec.remove_empty_nodes) == (None, "", "", False)
    assert (spec.idle.below_percent, spec.idle.notice, spec.limits.max_nodes) == (2, timedelta(), None)
    assert read.data == manifest()


def test_the_full_samples_have_every_field_of_the_spec():
    specs = [{"kind": ""}, COMMON, *OWN.values()]
    sampled = {(key,) for spec in specs for key in spec}
    sampled |= {(key, inner) for spec in specs for key in spec if isinstance(spec[key], dict) for inner in spec[key]}
    assert {path[1:] for path in FIELDS if path[0] == "spec" and path[1:]} <= sampled


@pytest.mark.parametrize("kind", KINDS)
def test_every_field_survives_yaml_and_json(kind):
    assert read_manifest(as_yaml(full(kind))).data == full(kind)
    assert read_manifest(json.dumps(full(kind), indent=2, sort_keys=True)).data == full(kind)


def test_yaml_is_written_in_one_order_however_it_was_stored():
    assert as_yaml(json.loads(json.dumps(full("Burst"), sort_keys=True))) == as_yaml(full("Burst"))


@pytest.mark.parametrize(
    "text",
    [
        PRINTED,
        PRINTED + "uuid: 12ab\nversion: 4\n",
        f"apiVersion: v1\nkind: List\nitems:\n-\n{textwrap.indent(PRINTED, '  ')}",
    ],
)
def test_what_servers_add_is_dropped_and_labels_and_annotations_are_kept(text):
    expected = manifest("Burst", "overflow")
    expected["metadata"] |= {"labels": {"team": "ml"}, "annotations": {"owner": "platform"}}
    assert read_manifest(text).data == expected


def test_an_error_in_a_printed_list_has_the_line_of_the_file():
    text = "kind: List\nitems:\n-\n" + textwrap.indent(with_line("Burst", "mode: x"), "  ")
    assert refusals(text) == ["Line 9: spec.mode: Write Recommend, Approve or Automatic."]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + RESEARCH,
        RESEARCH.replace("\n", "\r\n"),
        f"---\n# Ours\n{RESEARCH}---\n",
        textwrap.indent(RESEARCH, "   "),
    ],
)
def test_a_file_as_people_save_it_reads_the_same(text):
    assert read_manifest(text) == read_manifest(RESEARCH)


@pytest.mark.parametrize(
    ("kind", "line", "expected"),
    [
        ("Burst", "window: weekdays", "spec.window: Write days, a time and a time zone"),
        ("Burst", "window: Mon 19:00-25:00 UTC", "spec.window: 25:00 is not a time of day."),
        ("Burst", "window: ''", "spec.window: Write days"),
        ("Burst", "window:", "spec.window: It has no value."),
        ("Autoscaling", "packing: {window: Sat 02:00-06:00 Mars}", "spec.packing.window: Mars is not a time zone."),
        ("ScaleToZero", "wake: {schedule: 0 8 * * 1-5}", "spec.wake.schedule: Write days"),
        ("ScaleToZero", "idle: {for: 120}", "spec.idle.for: Write a duration with its unit"),
        ("ScaleToZero", "idle: {for: 2M}", "spec.idle.for: Write a duration"),
        ("ScaleToZero", "idle: {for: 0m}", "spec.idle.for: It must be longer than zero."),
        ("ScaleToZero", "idle: {for: 14d1m}", "spec.idle.for: It can be at most 14 days."),
        ("ScaleToZero", "idle: {notice: 5m}", "spec.idle.for: This is required."),
        ("ScaleToZero", "idle: {for: 2h, notice: -5m}", "spec.idle.notice: Write a duration"),
        ("ScaleToZero", "idle: {for: 2h, gpuUtilizationBelow: 101%}", "spec.idle.gpuUtilizationBelow: Write a percent"),
        ("ScaleToZero", "idle: {for: 2h, gpuUtilizationBelow: true}", "spec.idle.gpuUtilizationBelow: Write a percent"),
        ("ScaleToZero", "idle: {for: 2h, gpuUtilizationBelow: 0}", "spec.idle.gpuUtilizationBelow: Utilization is"),
        ("Sharing", "mig: {headroom: lots}", "spec.mig.headroom: Write a percentage"),
        (
            "Sharing",
            "mig: {allowedProfiles: [1g.5gb, 9g.1gb]}",
            "spec.mig.allowedProfiles[1]: No known GPU has this MIG profile. The valid ones are 1g.5gb, 1g.5gb+me, ",
        ),
        ("Sharing", "timeSlicing: {maxReplicas: 1}", "spec.timeSlicing.maxReplicas: It must be at least 2."),
        ("Sharing", "idle: {for: never}", "spec.idle: This field belongs to ScaleToZero policies, and this one is Sh"),
        ("ScaleToZero", "returnHome: true", "spec.returnHome: This field belongs to Burst policies"),
        ("Burst", "namespace: [a]", "spec.namespace: There is no such field. Did you mean namespaces?"),
        ("Burst", "node_pools: [a]", "spec.node_pools: There is no such field. Did you mean nodePools?"),
        ("Burst", "maxNodes: 3", "spec.maxNodes: There is no such field here. Did you mean spec.limits.maxNodes?"),
        ("Burst", "workloads: {x: 1}", "spec.workloads.x: There is no such field. The fields here are tolerate."),
        ("Burst", "limits: {minNodes: 5, maxNodes: 4}", "spec.limits.minNodes: 5 is above maxNodes, which is 4."),
        ("Burst", "limits: {maxNodes: 2.5}", "spec.limits.maxNodes: Write a whole number"),
        ("Burst", "limits: {maxGpuHour: $4.50}", "spec.limits.maxGpuHour: Write a plain number"),
        ("Burst", "returnHome: yes", "spec.returnHome: Write true or false"),
        (
            "Autoscaling",
            "packing: {respectPodDisruptionBudgets: false}",
            "spec.packing.respectPodDisruptionBudgets: Disruption budgets are always respected.",
        ),
        ("Autoscaling", "capacity: {order: [spot, spot]}", "spec.capacity.order: Name each type once."),
        ("Autoscaling", "capacity: {order: [reserved]}", "spec.capacity.order[0]: Write spot or on-demand."),
        ("Burst", "namespaces: []", "spec.namespaces: It is empty"),
        ("Burst", "nodePools: []", "spec.nodePools: It is empty"),
        ("Burst", "nodeSelector: {}", "spec.nodeSelector: It is empty"),
        ("Burst", "clusters: []", "spec.clusters: It is empty"),
        ("Burst", "locations: []", "spec.locations: It is empty"),
        ("Sharing", "timeSlicing: {namespaces: []}", "spec.timeSlicing.namespaces: It is empty"),
        ("Burst", "namespaces: research", "spec.namespaces: Write a list"),
        ("Burst", "namespaces: [team-*]", "spec.namespaces[0]: A namespace's name"),
        ("Burst", "nodeSelector: {mig: true}", "spec.nodeSelector.mig: Write text. A number, true or false needs"),
        ("Burst", "nodeSelector: {a b: c}", "spec.nodeSelector.a b: Write a key"),
        ("Burst", "kind: Burst", "The key 'kind' appears twice."),
    ],
)
def test_a_mistake_is_refused_once_with_its_line(kind, line, expected):
    [found] = refusals(with_line(kind, line))
    assert found.startswith(f"Line 6: {expected}")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *(
            (RESEARCH.replace("research-idle", name), "Line 3: metadata.name: This is the name of a built-in policy.")
            for name in ("real-time", "batch", "protected")
        ),
        (RESEARCH.replace("research-idle", "Idle GPUs"), "Line 3: metadata.name: Use up to 253"),
        (RESEARCH.replace("-idle", ", namespace: a"), "Line 3: metadata.namespace: A GpuPolicy is in no namespace."),
        (RESEARCH.replace("  idle:", "  #"), "Line 4: spec.idle.for: This is required."),
        (RESEARCH.replace("ScaleToZero", "Idle"), "Line 5: spec.kind: Write Sharing, Autoscaling, ScaleToZero or"),
        ("apiVersion: v1\nkind: Pod\nspec: {containers: []}", "Line 2: kind: Write GpuPolicy."),
        (f"{RESEARCH}---\n{RESEARCH}", "Line 11: A second YAML document starts here."),
        ("kind: List\nitems: [{}, {}]", "Line 2: items: This lists 2 policies."),
        ("", "Write a GpuPolicy"),
        ("#" * 2**21, "The document is over the limit"),
    ],
    ids=lambda value: value[-40:],
)
def test_a_document_that_is_not_one_policy_is_refused(text, expected):
    [found] = refusals(text)
    assert found.startswith(expected)


def test_all_mistakes_are_listed_in_the_order_of_their_lines():
    text = with_line("Burst", "window: x\n  mig: {}\n  limits:\n    minNodes: 2\n    maxNodes: 1\n  mode: x")
    assert [found.partition(":")[0] for found in refusals(text)] == ["Line 6", "Line 7", "Line 9", "Line 11"]


def test_a_flood_of_mistakes_gets_a_short_answer():
    assert len(refusals(RESEARCH + "".join(f"  field{number}: 1\n" for number in range(5000)))) == 50
