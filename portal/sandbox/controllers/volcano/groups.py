"""PodGroups: who belongs to one, and the ones that Volcano makes for pods that come without."""

from collections import defaultdict

from clusters.kube.resources import POD, POD_GROUP, Manifest
from portal.sandbox.controllers.placement import quantities, total_requests
from portal.sandbox.controllers.pods import is_active
from portal.sandbox.controllers.view import View, annotations, controller_of, name, namespace
from portal.sandbox.manifests import owner_reference

SCHEDULER_NAME = "volcano"
GROUP_NAME = "scheduling.k8s.io/group-name"
QUEUE_NAME = "scheduling.volcano.sh/queue-name"
MIN_MEMBER = "scheduling.volcano.sh/group-min-member"
GENERATED_PREFIX = "podgroup-"


def queue_of(item: Manifest) -> str:
    return item.get("spec", {}).get("queue") or "default"


def members(view: View) -> dict[tuple[str, str], list[Manifest]]:
    """Pods by the namespace and name of their group."""
    found = defaultdict(list)
    for pod in view.all(POD):
        if group := annotations(pod).get(GROUP_NAME):
            found[namespace(pod), group].append(pod)
    return found


def create_group(
    view: View, owner: Manifest, metadata: Manifest, gang: list[Manifest], queue: str | None, priority_class: str = ""
) -> None:
    """`gang` has a pod or a template for each member that must run."""
    spec = {"minMember": len(gang), "minResources": quantities(total_requests(gang)), "queue": queue or "default"}
    if priority_class:
        spec["priorityClassName"] = priority_class
    view.create(POD_GROUP, owner, metadata, spec=spec, status={"phase": "Pending"})


def generate_groups(view: View) -> None:
    pods = members(view)
    known = {(namespace(group), name(group)) for group in view.all(POD_GROUP)}
    scaled_away = [
        group
        for group in view.all(POD_GROUP)
        if controller_of(group).get("kind") in ("ReplicaSet", "StatefulSet") and not pods[namespace(group), name(group)]
    ]

    def enrol(view: View, pod: Manifest) -> None:
        owner = controller_of(pod) or owner_reference(pod)
        group = GENERATED_PREFIX + owner["uid"]
        if (namespace(pod), group) not in known:
            gang = [pod] * int(annotations(pod).get(MIN_MEMBER, 1))
            metadata = {"name": group, "ownerReferences": [owner]}
            priority_class = pod["spec"].get("priorityClassName", "")
            create_group(view, pod, metadata, gang, annotations(pod).get(QUEUE_NAME), priority_class)
            known.add((namespace(pod), group))
        view.patch(POD, pod, {"metadata": {"annotations": {GROUP_NAME: group}}})

    view.delete_all(POD_GROUP, scaled_away)
    known -= {(namespace(group), name(group)) for group in scaled_away}
    ours = (pod for pod in view.all(POD) if pod["spec"].get("schedulerName") == SCHEDULER_NAME and is_active(pod))
    view.each((pod for pod in ours if GROUP_NAME not in annotations(pod)), enrol)
