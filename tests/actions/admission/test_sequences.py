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
from clusters.kube.client import ApiError
from portal.sandbox import manifests
from queues.admission import QueueAccess
from tests.policies.config.engine.support import GLOBAL_SINCE, limits, step_with
from tests.support.operator_kinds import KINDS, PODS, builder, installed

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

    namespace = "lab"

    def __init__(self, draw):
        self.draw, self.objects, self.sizes, self.outcomes = draw, {}, {}, Counter()

    def get(self, resource, name, namespace):
        return deepcopy(self.objects.get((resource, name)))

    def find(self, resource, namespace, **selectors):
        return []

    def classes(self):
        return RULES.classes

    def ask(self, resource, **request):
        asked = {"resource": {"group": resource.group, "resource": resource.plural}, "namespace": "lab"}
        result = answer(asked | request, RULES, self)
        self.outcomes[result.allowed] += 1
        return result

    def store(self, resource, new, old):
        """Returns the object as it is stored, or None if it is refused."""
        new["metadata"]["uid"] = new["metadata"]["name"]
        result = self.ask(resource, operation="UPDATE" if old else "CREATE", object=new, oldObject=old)
        return jsonpatch.apply_patch(new, result.patch) if result.allowed else None

    def resize(self, resource, name, before, after):
        old, new = ({"spec": {"replicas": number}} for number in (before, after))
        return self.ask(resource, subResource="scale", name=name, oldObject=old, object=new).allowed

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
        new = json.loads(json.dumps(BUILDERS[resource](self.namespace, name, template, replicas=pods, **options)))
        new["metadata"].get("annotations", {}).pop(PODS, None)
        new["metadata"]["ownerReferences"] = [owner] if owner else []
        if stored := self.store(resource, new, old):
            self.objects[resource, name] = stored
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
        if self.resize(resource, name, holder[path[-1]], count):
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

    def run(self, resource, children):
        draw, child = self.draw, self.draw.choice([*ADAPTERS[resource].children * 20, *children])
        owner = {"apiVersion": resource.api_version, "kind": resource.kind, "name": "app", "controller": True}
        for _ in range(STEPS):
            match draw.randrange(6):
                case 0 | 1:
                    self.write(resource, "app")
                case 2 | 3:
                    own = self.objects[resource, "app"]["metadata"]["uid"] if (resource, "app") in self.objects else "0"
                    uid = draw.choice([own, own, own, "another", None])
                    self.write(child, "part", uid and owner | {"uid": uid})
                case 4:
                    self.scale(resource, "app")
                case _:
                    self.scale(child, "part")
            self.check()
        return self.outcomes


class RealCluster(Cluster):
    """The API server stores the objects, and calls the webhook."""

    def __init__(self, draw, kube, namespace):
        super().__init__(draw)
        self.kube, self.namespace = kube, namespace

    def send(self, write, *arguments, **options):
        try:
            reply = write(*arguments, **options)
        except ApiError as error:
            # Kubernetes refuses some edits itself, and deletes a child whose owner does not exist.
            assert "denied the request" in error.message or error.status in (404, 409, 422), error.message
            self.outcomes[False] += "denied the request" in error.message
            return None
        self.outcomes[True] += 1
        return reply

    def store(self, resource, new, old):
        if old is None:
            return self.send(self.kube.create, resource, new)
        edit = {"spec": new["spec"], "metadata": new["metadata"]}
        return self.send(self.kube.patch, resource, new["metadata"]["name"], self.namespace, difference(old, edit))

    def resize(self, resource, name, before, after):
        patch = {"spec": {"replicas": after}}
        return self.send(self.kube.patch, resource, name, self.namespace, patch, subresource="scale")


def difference(old, new, depth=0):
    """A merge patch that also removes what the new spec lacks."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    gone = dict.fromkeys(old.keys() - new.keys()) if depth > 1 else {}
    return gone | {key: difference(old.get(key), value, depth + 1) for key, value in new.items()}


@pytest.mark.parametrize("resource", list(ADAPTERS), ids=str)
def test_no_sequence_ends_above_a_limit(resource):
    draw = random.Random(str(resource))
    outcomes = sum((Cluster(draw).run(resource, ADAPTERS) for _ in range(SEQUENCES)), Counter())
    assert min(outcomes[True], outcomes[False]) >= 10


@pytest.mark.real
def test_no_sequence_ends_above_a_limit_on_the_api_server(gate, make_namespace, monkeypatch):
    # On a busy machine a call could time out, and its object would pass.
    monkeypatch.setattr("actions.admission.registration.TIMEOUT_SECONDS", 30)
    kube, namespace = gate.kube, make_namespace()
    for name, value in RULES.classes.values.items():
        kube.create(resources.PRIORITY_CLASS, {"metadata": {"name": name}, "value": value})
    gate.turn("enforce")
    for cached in gate.cache.clusters.values():
        cached.rules = RULES

    def run(resource):
        draw, outcomes = random.Random(str(resource)), Counter()
        for _ in range(20):
            cluster = RealCluster(draw, kube, namespace)
            outcomes += cluster.run(resource, [resources.POD, resources.JOB])
            for kind, name in cluster.objects:
                kube.delete(kind, name, namespace, propagationPolicy="Background", gracePeriodSeconds=0)
            if min(outcomes[True], outcomes[False]) >= 3:
                return
        pytest.fail(f"The sequences of {resource} did not have both outcomes: {outcomes}")

    # The two versions of MPIJob have one name, so only one can be installed at a time.
    with installed(kube, *(kind for kind in KINDS if kind != resources.MPI_JOB_V1)):
        for resource in ADAPTERS:
            if resource != resources.MPI_JOB_V1:
                run(resource)
    with installed(kube, resources.MPI_JOB_V1):
        run(resources.MPI_JOB_V1)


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
