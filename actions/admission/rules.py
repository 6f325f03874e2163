"""All that admission knows about one cluster, and what it makes of a workload. Pure."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from actions.admission import stamps
from actions.admission.patches import copy_of, mapping_at
from actions.admission.steps import Ruling, Step, rule_on
from actions.admission.subject import Classes, Subject, subject_of
from clusters.adapters import ADAPTERS
from clusters.adapters.base import PodSet
from clusters.adapters.steps.stops import STOPPED_BY, SetField
from clusters.kube.manifests import annotation, controller_of, field_at
from clusters.kube.resources import POD, POD_GROUP, REPLICA_SET, STATEFUL_SET, Manifest, Resource
from clusters.pods.pod import Gpus
from clusters.workloads.marks import is_system_namespace

# Their owners undo an edit of them. Other children can be grown, by hand or by an autoscaler.
KEPT_IN_STEP = (REPLICA_SET, STATEFUL_SET)


@dataclass(frozen=True)
class Rules:
    steps: tuple[Step, ...] = ()
    enforces: bool = True
    # Workspaces by namespace.
    workspaces: Mapping[str, str] = field(default_factory=dict)
    classes: Classes = field(default_factory=Classes)
    system_namespaces: frozenset[str] = frozenset()
    trust_users: bool = True
    # The portal's stops by action. The annotation that says how to resume is not trusted: users can write it.
    stops: Mapping[str, SetField] = field(default_factory=dict)
    # By UID, the GPUs of workloads that the portal has stopped or has just resumed.
    gpus_before_stops: Mapping[str, int] = field(default_factory=dict)

    def skips(self, namespace: str) -> bool:
        return is_system_namespace(namespace, self.system_namespaces)

    def subject(self, resource: Resource, manifest: Manifest, namespace: str) -> Subject:
        """What the portal has stopped counts at the size that it would return to."""
        stop = self.stops.get(field_at(manifest, annotation(STOPPED_BY)))
        if stop and stop.target.uid == manifest["metadata"].get("uid") and stop.holds(manifest):
            manifest = copy_of(manifest)
            mapping_at(manifest, stop.path[:-1])[stop.path[-1]] = stop.before
        workspace = self.workspaces.get(namespace, "")
        return subject_of(resource, manifest, namespace, workspace, self.classes, trust_users=self.trust_users)

    def as_stamped(self, resource: Resource, manifest: Manifest, namespace: str) -> Subject:
        """An object that is past being shaped, with the priority that its stamp gives its pods."""
        subject = replace(self.subject(resource, manifest, namespace), can_be_shaped=False)
        for holder in ADAPTERS[resource].pod_metadata_holders(manifest) if resource in ADAPTERS else ():
            stamp = stamps.stamp_on(holder)
            if isinstance(forced := stamp.get("forcedPriority"), str):
                return replace(subject, priority=self.classes.priority(forced), fallback_priority=None)
            if isinstance(default := stamp.get("defaultPriority"), str) and subject.fallback_priority:
                subject = replace(subject, fallback_priority=self.classes.priority(default))
        return subject

    def on_create(self, resource: Resource, manifest: Manifest, namespace: str) -> tuple[Ruling, Manifest]:
        """The ruling, and the object as it is to be stored."""
        shaped = copy_of(manifest)
        owner = controller_of(manifest)
        if owner and vouches_for(owner, resource):
            # Its top owner has been judged, or is older than the policy. Under any other owner a stamp is only a claim.
            if resource == POD and (stamp := stamps.stamp_on(manifest)):
                stamps.shape_pod(shaped, stamp, self.steps, self.classes)
            return Ruling(), shaped
        if resource == POD_GROUP or (owner and resource != POD):
            # A parent that finds its child changed may replace it without end. No controller checks its pods so.
            subject = self.as_stamped(resource, manifest, namespace)
            is_claimed = resource != POD_GROUP and any(stamps.written_stamps(resource, manifest))
            return rule_on(_as_chosen(subject) if is_claimed else subject, self.steps), shaped

        subject = self.subject(resource, manifest, namespace)
        if owner and owner["kind"] in ("DaemonSet", "Node") and not subject.gpus:
            # A node's own agents must not lose their priority, or gain a stamp.
            stamps.write_stamp(resource, shaped, None)
            return Ruling(), shaped
        return self._shape(resource, shaped, subject), shaped

    def _shape(self, resource: Resource, shaped: Manifest, subject: Subject) -> Ruling:
        ruling = rule_on(subject, self.steps)
        # Called a second time, it finds the default that it gave, which has now passed as a choice too.
        earlier = [stamps.stamp_on(item) for item in ADAPTERS[resource].pod_metadata_holders(shaped)]
        if subject.priority and any(item.get("defaultPriority") == subject.priority.class_name for item in earlier):
            ruling.default_priority = ruling.default_priority or subject.priority
        stamp = stamps.stamp_for(ruling)
        stamps.write_stamp(resource, shaped, stamps.as_text(stamp))
        if resource == POD:
            stamps.shape_pod(shaped, stamp, self.steps, self.classes)
        elif stamp and (path := ADAPTERS[resource].group_priority_path):
            group = {path[-1]: field_at(shaped, path)}
            if stamps.set_priority_class(group, path[-1], stamp, self.classes):
                mapping_at(shaped, path[:-1]).update(group)
        return ruling

    def on_update(self, resource: Resource, old: Manifest, new: Manifest, namespace: str) -> tuple[Ruling, Manifest]:
        shaped = copy_of(new)
        owner = controller_of(old)
        maker = resource_of(owner) if owner and owner == controller_of(new) and vouches_for(owner, resource) else None
        if maker and resource in KEPT_IN_STEP:
            return Ruling(), shaped
        earlier = self.as_stamped(resource, old, namespace)
        if resource != POD_GROUP and owner is None:
            fresh = self.subject(resource, new, namespace)
            # Otherwise a workload could be admitted without GPUs, and be given them once it is past the policy.
            if fresh.has_gpu_pods and not earlier.has_gpu_pods:
                return self._shape(resource, shaped, fresh), shaped
            stamps.write_stamp(resource, shaped, next(filter(None, stamps.written_stamps(resource, old)), None))
        subject = self.as_stamped(resource, shaped, namespace)
        if maker and resource != POD_GROUP:
            # A RayJob's cluster is part of an experiment, though a RayCluster by itself is a task.
            subject = replace(subject, kind_type=ADAPTERS[maker].type_of(Gpus()))
        if not subject.asks_more_than(earlier):
            added = subject.resources - earlier.resources
            return rule_on(subject, [step for step in self.steps if step.guarded_resources & added]), shaped
        return rule_on(_as_chosen(subject) if subject.rank > earlier.rank else subject, self.steps), shaped

    def leaves_room_for(self, part: Subject, resource: Resource, workload: Manifest) -> bool:
        """Whether a workload that exists shows, or held before the portal's stop, all that a child of it asks for."""
        whole = self.as_stamped(resource, workload, part.namespace)
        gpus = max(whole.gpus, self.gpus_before_stops.get(workload["metadata"]["uid"], 0))
        is_guarded = any(step.guarded_resources & (part.resources - whole.resources) for step in self.steps)
        return not (is_guarded or part.asks_more_than(replace(whole, gpus=gpus)))

    def rehearse(self, resource: Resource, manifest: Manifest, namespace: str) -> tuple[Ruling, Manifest]:
        """Like creating it, but the templates also show what their pods would get."""
        ruling, shaped = self.on_create(resource, manifest, namespace)
        if resource in ADAPTERS and controller_of(manifest) is None:
            for pod_set in ADAPTERS[resource].pod_sets(shaped):
                if _is_written_in(shaped, pod_set):
                    stamps.shape_pod(pod_set.template, stamps.stamp_for(ruling), self.steps, self.classes)
        return ruling, shaped


def reviewed_resources() -> Iterator[Resource]:
    """Of two versions of one kind, the one that was registered later comes first."""
    return reversed((*ADAPTERS, POD_GROUP))


def resource_of(manifest_or_reference: Manifest) -> Resource | None:
    """The version is ignored, because a CRD may be served under several."""
    group, kind = _group_and_kind(manifest_or_reference)
    return next((one for one in reviewed_resources() if one.kind == kind and one.group == group), None)


def vouches_for(owner: Manifest, child: Resource) -> bool:
    """Whether this is a child that such an owner's controller makes."""
    kind = resource_of(owner)
    children = ADAPTERS[kind].children if kind in ADAPTERS else ()
    # A kind that doesn't show what it asks for doesn't show its queue either.
    return child in children or (child == POD_GROUP and (kind == POD or bool(children)))


def workload_above(child: Manifest) -> tuple[Resource, str] | None:
    """The kind and name of the workload that made this, also through owners that the portal doesn't read."""
    if (owner := controller_of(child)) is None:
        return None
    labels = field_at(child, ("spec", "template", "metadata", "labels")) or {}
    for resource, adapter in ADAPTERS.items():
        if (gap := adapter.gap) and (gap.group, gap.kind) == _group_and_kind(owner) and labels.get(gap.label):
            return resource, labels[gap.label]
    kind = resource_of(owner)
    return (kind, owner["name"]) if kind in ADAPTERS and kind != POD else None


def _is_written_in(manifest: Manifest, pod_set: PodSet) -> bool:
    """Some kinds hold no pod template, and their adapters only make one up."""
    found: Any = manifest
    for key in pod_set.path:
        found = found[key] if isinstance(key, int) else field_at(found, (key,))
    return found is pod_set.template


def _group_and_kind(manifest_or_reference: Manifest) -> tuple[str, str]:
    return manifest_or_reference["apiVersion"].rpartition("/")[0], manifest_or_reference["kind"]


def _as_chosen(subject: Subject) -> Subject:
    """For a default that its author brought about, and that cannot be lowered any more."""
    priorities = filter(None, (subject.priority, subject.fallback_priority))
    return replace(subject, priority=max(priorities, key=lambda priority: priority.value, default=None))
