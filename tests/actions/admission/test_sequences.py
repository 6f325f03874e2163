"""No sequence of creates, edits and scales ends above a limit, for any kind or for children that name it as owner."""

import json
import random
from collections import Counter
from copy import deepcopy
from dataclasses import replace

import jsonpatch
import pytest

from actions.admission.review import answer
from actions.admission.rules import Rules
from actions.admission.stamps import STAMP
from actions.admission.subject import Classes
from clusters.adapters import ADAPTERS
from clusters.kube import resources
from portal.sandbox import manifests
from queues.admission import QueueAccess
from tests.policies.config.engine.support import GLOBAL_SINCE, limits, step_with
from tests.support.operator_kinds import KINDS, PODS, builder

LIMIT, SEQUENCES, STEPS = 4, 25, 14
BUILDERS = {resource: builder(resource) for resource in KINDS} | {
    resources.DEPLOYMENT: manifests.deployment,
    resources.REPLICA_SET: manifests.replica_set,
    resources.STATEFUL_SET: manifests.stateful_set,
    resources.JOB: manifests.job,
    resources.CRON_JOB: manifests.cron_job,
    resources.POD: manifests.pod,
    resources.VOLCANO_JOB: manifests.volcano_job,
    resources.NOTEBOOK: manifests.notebook,
    resources.PYTORCH_JOB: manifests.pytorch_job,
}
RULES = Rules(
    (
        *(step_with(limits(LIMIT, 30), kind=kind) for kind in ("tasks", "experiments")),
        QueueAccess({"theirs": (frozenset(["vision"]), GLOBAL_SINCE)}),
    ),
    workspaces={"lab": "interns"},
    classes=Classes({"low": 10, "top": 90}),
)
GPU_NAMES = ["nvidia.com/gpu", "nvidia.com/a100", "nvidia.com/mig-1g.5gb", "volcano.sh/vgpu-number"]
FORGED = ['{"forcedPriority": "top"}', '{"defaultPriority": "top"}', '{"forcedPriority": "gone"}']


class Cluster:
    """Stores what admission allows. It counts each object's GPUs from what was drawn, not as the portal does."""

    def __init__(self, draw):
        self.draw, self.objects, self.sizes, self.outcomes = draw, {}, {}, Counter()

    def get(self, resource, name, namespace):
        return deepcopy(self.objects.get((resource, name)))

    def classes(self):
        return RULES.classes

    def ask(self, resource, **request):
        asked = {"resource": {"group": resource.group, "resource": resource.plural}, "namespace": "lab"}
        result = answer(asked | request, RULES, self)
        self.outcomes[result.allowed] += 1
        return result

    def write(self, resource, name, owner=None):
        draw, old = self.draw, self.get(resource, name, "lab")
        if old and resource == resources.POD:
            return
        is_single, gpus = resource in (resources.POD, resources.NOTEBOOK), draw.choice([0, 1, 1, 1, 2, 4, 5])
        pods = 1 if is_single else draw.choice([2, 2, 3, 4, 8])
        queue, options = draw.choice(["ours"] * 5 + ["theirs"]), {}
        annotations = {STAMP: draw.choice(FORGED)} if draw.random() < 0.15 else {}
        if resource == resources.VOLCANO_JOB:
            options["queue"] = queue
        else:
            annotations["scheduling.volcano.sh/queue-name"] = queue
        spec = draw.choice([{}, {}, {}, {"priorityClassName": "low"}, {"priorityClassName": "top"}])
        template = manifests.pod_template(
            gpus=gpus, resource=draw.choice(GPU_NAMES), cpu="100m", annotations=annotations, **spec
        )
        new = json.loads(json.dumps(BUILDERS[resource]("lab", name, template, replicas=pods, **options)))
        new["metadata"].get("annotations", {}).pop(PODS, None)
        new["metadata"] |= {"uid": name, "ownerReferences": [owner] if owner else []}
        result = self.ask(resource, operation="UPDATE" if old else "CREATE", object=new, oldObject=old)
        if result.allowed:
            self.objects[resource, name] = stored = jsonpatch.apply_patch(new, result.patch)
            # A Kubeflow Workspace only names an option, and a ReplicaSet may be kept from growing.
            pods = stored["spec"]["replicas"] if resource == resources.REPLICA_SET else pods
            self.sizes[resource, name] = (0 if resource == resources.KUBEFLOW_WORKSPACE else gpus), pods

    def scale(self, resource, name):
        path, stored = ADAPTERS[resource].scale_path, self.objects.get((resource, name))
        if not (path and stored):
            return
        holder, count = stored, self.draw.choice([0, 1, 2, 3, 6])
        for key in path[:-1]:
            holder = holder[key]
        old, new = ({"spec": {"replicas": number}} for number in (holder[path[-1]], count))
        if self.ask(resource, subResource="scale", name=name, oldObject=old, object=new).allowed:
            holder[path[-1]] = count
            size = stored["spec"].get("leaderWorkerTemplate", {}).get("size", 1)
            self.sizes[resource, name] = (
                self.sizes[resource, name][0],
                count * size + (resource == resources.PYTORCH_JOB),
            )

    def check(self):
        for key, (gpus, pods) in self.sizes.items():
            text = json.dumps(self.objects[key])
            assert gpus * pods <= LIMIT and "theirs" not in text, text
            if gpus * pods:
                assert '"priorityClassName": "top"' not in text, text


@pytest.mark.parametrize("resource", list(ADAPTERS), ids=str)
def test_no_sequence_ends_above_a_limit(resource):
    draw, outcomes = random.Random(str(resource)), Counter()
    for _ in range(SEQUENCES):
        cluster = Cluster(draw)
        child = draw.choice([*ADAPTERS[resource].children * 20, *ADAPTERS])
        owner = {"apiVersion": resource.api_version, "kind": resource.kind, "name": "app", "controller": True}
        for _ in range(STEPS):
            match draw.randrange(6):
                case 0 | 1:
                    cluster.write(resource, "app")
                case 2 | 3:
                    uid = draw.choice(["app", "app", "app", "another", None])
                    cluster.write(child, "part", uid and owner | {"uid": uid})
                case 4:
                    cluster.scale(resource, "app")
                case _:
                    cluster.scale(child, "part")
            cluster.check()
        outcomes += cluster.outcomes
    assert min(outcomes[True], outcomes[False]) >= 10


def made(resource, name, gpus, pods, under=None):
    manifest = BUILDERS[resource]("lab", name, manifests.pod_template(gpus=gpus, cpu="100m"), replicas=pods)
    manifest["metadata"] |= {"uid": name, "ownerReferences": [manifests.owner_reference(under)] if under else []}
    return manifest


def test_an_old_replica_set_with_larger_pods_does_not_grow_and_does_not_block_the_rollout():
    cluster, deployment = Cluster(None), made(resources.DEPLOYMENT, "app", 1, 4)
    cluster.objects[resources.DEPLOYMENT, "app"] = deployment
    old, new = (made(resources.REPLICA_SET, "old", 4, pods, deployment) for pods in (1, 4))
    result = cluster.ask(resources.REPLICA_SET, operation="UPDATE", object=new, oldObject=old)
    assert result.allowed and jsonpatch.apply_patch(new, result.patch)["spec"]["replicas"] == 1


@pytest.mark.parametrize(("surge", "most"), [(0, 4), (1, 5), ("50%", 6), (99, 8)])
def test_the_leaders_of_a_leader_worker_set_may_surge(surge, most):
    cluster, workload = Cluster(None), made(resources.LEADER_WORKER_SET, "app", 1, 1)
    workload["spec"] |= {"replicas": 4, "rolloutStrategy": {"rollingUpdateConfiguration": {"maxSurge": surge}}}
    cluster.objects[resources.LEADER_WORKER_SET, "app"] = workload
    leaders = (made(resources.STATEFUL_SET, "leaders", 1, pods, workload) for pods in (most, most + 1))
    assert [cluster.ask(resources.STATEFUL_SET, operation="CREATE", object=one).allowed for one in leaders] == [
        True,
        False,
    ]


def test_cpus_count_once_a_workload_drops_its_gpus():
    old, new = (made(resources.CRON_JOB, "app", gpus, 1) for gpus in (1, 0))
    for one in (old, new):
        ADAPTERS[resources.CRON_JOB].pod_sets(one)[0].spec["containers"][0]["resources"]["requests"]["cpu"] = "64"
    assert "64 CPU cores" in RULES.on_update(resources.CRON_JOB, old, new, "lab")[0].refusals[0].message


def test_a_forced_priority_does_not_hide_an_edit_of_the_gangs_class():
    forcing = step_with({"invariant_config": {"resources": {"priority": 20}}}, kind="experiments")
    rules = replace(RULES, steps=(forcing,), classes=Classes({"gpuportal-20": 20, "top": 90}))
    _, old = rules.on_create(resources.PYTORCH_JOB, made(resources.PYTORCH_JOB, "app", 1, 2), "lab")
    new = deepcopy(old)
    assert not rules.on_update(resources.PYTORCH_JOB, old, new, "lab")[0].refusals
    new["spec"]["runPolicy"]["schedulingPolicy"]["priorityClass"] = "top"
    assert "priority 90" in rules.on_update(resources.PYTORCH_JOB, old, new, "lab")[0].refusals[0].message
