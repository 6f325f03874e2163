"""All that admission knows about one cluster, and what it makes of a workload. Pure."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from actions.admission import stamps
from actions.admission.patches import copy_of, mapping_at
from actions.admission.routes import Route, pod_sets_as_created
from actions.admission.steps import Ruling, Stamp, Step, rule_on
from actions.admission.subject import Classes, Priority, Subject, subject_of
from clusters.adapters import ADAPTERS
from clusters.adapters.base import PodSet, WorkloadType
from clusters.adapters.steps.stops import STOPPED_BY, SetField
from clusters.kube.manifests import annotation, controller_of, field_at
from clusters.kube.resources import POD, POD_GROUP, Manifest, Resource
from clusters.pods.pod import Gpus
from clusters.volcano.schedulers import STOCK_NAME
from clusters.workloads.marks import is_system_namespace
from clusters.workloads.owner_stamp import Signer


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
    # None in rules that are for no one cluster.
    owner_signer: Signer | None = None

    def skips(self, namespace: str) -> bool:
        return is_system_namespace(namespace, self.system_namespaces)

    def subject(self, resource: Resource, manifest: Manifest, namespace: str) -> Subject:
        """Return the object as it is written, without what its stamp gives its pods."""
        return self._subject(resource, self._as_resumed(manifest), namespace)

    def as_admitted(self, resource: Resource, manifest: Manifest, namespace: str) -> Subject:
        """Return the object with the settings that its stamp forces on its pods, other than their priority."""
        manifest = self._as_resumed(manifest)
        return self._subject(resource, manifest, namespace, self._shaped_pods(resource, manifest, namespace))

    def as_stamped(self, resource: Resource, manifest: Manifest, namespace: str) -> Subject:
        """Return an object that is past being shaped, with all that its stamp gives its pods."""
        manifest = self._as_resumed(manifest)
        pod_sets, defaults = self._shaped_pods(resource, manifest, namespace), []
        for pods in pod_sets or ():
            stamp, given = stamps.stamp_on(pods.template), {"class": pods.spec.get("priorityClassName")}
            if stamps.set_priority_class(given, "class", stamp, self.classes) and stamp.get("forcedPriority"):
                mapping_at(pods.template, ("spec",))["priorityClassName"] = given["class"]
            elif pods.spec.get("priorityClassName") in (None, "", self.classes.default):
                defaults.append(self.classes.priority(given["class"] or self.classes.default))
        subject = self._subject(resource, manifest, namespace, pod_sets)
        fallback = subject.fallback_priority and max(defaults, key=_value, default=subject.fallback_priority)
        return replace(subject, fallback_priority=fallback, can_be_shaped=False)

    def _subject(
        self, resource: Resource, manifest: Manifest, namespace: str, pod_sets: list[PodSet] | None = None
    ) -> Subject:
        where = (namespace, self.workspaces.get(namespace, ""))
        return subject_of(resource, manifest, *where, self.classes, trust_users=self.trust_users, pod_sets=pod_sets)

    def _as_resumed(self, manifest: Manifest) -> Manifest:
        """What the portal has stopped counts at the size that it would return to."""
        stop = self.stops.get(field_at(manifest, annotation(STOPPED_BY)))
        if stop and stop.target.uid == manifest["metadata"].get("uid") and stop.holds(manifest):
            manifest = copy_of(manifest)
            mapping_at(manifest, stop.path[:-1])[stop.path[-1]] = stop.before
        return manifest

    def _shaped_pods(self, resource: Resource, manifest: Manifest, namespace: str) -> list[PodSet] | None:
        """A pod is shaped before it is checked, and a PodGroup has no templates."""
        if resource in (POD, POD_GROUP):
            return None
        pod_sets = [replace(one, template=copy_of(one.template)) for one in pod_sets_as_created(resource, manifest)]
        for pods in pod_sets:
            if stamp := stamps.stamp_on(pods.template):
                for step in self.steps:
                    step.shape_pod(pods.template, stamp)
            self._route(POD, pods.template, namespace)
        return pod_sets

    def _route(self, resource: Resource, manifest: Manifest, namespace: str) -> None:
        for step in self.steps:
            step.route(resource, manifest, self.workspaces.get(namespace, ""))

    def on_create(self, resource: Resource, manifest: Manifest, namespace: str) -> tuple[Ruling, Manifest]:
        """Return the ruling, and the object as it is to be stored. For a refused child, ask `leaves_room_for`."""
        shaped = copy_of(manifest)
        owner = controller_of(manifest)
        maker = resource_of(owner) if owner and vouches_for(owner, resource) else None
        if resource == POD_GROUP:
            self._route(resource, shaped, namespace)
            return rule_on(self._group(shaped, namespace), self.steps), shaped
        if maker and resource == POD:
            # Its top owner has been shaped, or is older than the policy. Under any other owner a stamp is only a claim.
            if stamp := stamps.stamp_on(manifest):
                stamps.shape_pod(shaped, stamp, self.steps, self.classes)
            self._route(resource, shaped, namespace)
            subject = replace(self._part(POD, shaped, namespace), kind_type=ADAPTERS[maker].type_of(Gpus()))
            return rule_on(subject, self.steps), shaped
        if owner and resource != POD:
            # A parent that finds its child changed may replace it without end. No controller checks its pods so.
            subject = self.as_stamped(resource, manifest, namespace)
            is_claimed = any(stamps.written_stamps(resource, manifest))
            return rule_on(_as_chosen(subject) if is_claimed else subject, self.steps), shaped

        subject = self.subject(resource, manifest, namespace)
        if owner and owner["kind"] in ("DaemonSet", "Node") and not subject.gpus:
            # A node's own agents must not lose their priority, or gain a stamp.
            stamps.write_stamp(resource, shaped, None)
            return Ruling(), shaped
        return self._shape(resource, shaped, subject), shaped

    def _group(self, group: Manifest, namespace: str) -> Subject:
        """A PodGroup with an owner has the owner's type. The pods of an unknown kind are tasks."""
        subject = self.subject(POD_GROUP, group, namespace)
        if (owner := controller_of(group)) is None:
            return subject
        if (kind := resource_of(owner)) and kind in ADAPTERS:
            return replace(subject, kind_type=ADAPTERS[kind].type_of(Gpus()), has_gpu_pods=True)
        return replace(subject, kind_type=WorkloadType.CONTAINER_INSTANCE)

    def _part(self, resource: Resource, child: Manifest, namespace: str) -> Subject:
        """The CPUs of a child pod are not counted, since sidecars and a LimitRange add to those of its template."""
        subject = self.as_stamped(resource, child, namespace)
        return replace(subject, cpu_cores=0) if resource == POD else subject

    def _shape(self, resource: Resource, shaped: Manifest, subject: Subject) -> Ruling:
        ruling = rule_on(subject, self.steps)
        # Called a second time, it finds the default that it gave, which has now passed as a choice too.
        earlier = [stamps.stamp_on(item) for item in ADAPTERS[resource].pod_metadata_holders(shaped)]
        if subject.priority and any(item.get("defaultPriority") == subject.priority.class_name for item in earlier):
            ruling.default_priority = ruling.default_priority or subject.priority
        stamp = stamps.stamp_for(ruling)
        stamps.write_stamp(resource, shaped, stamps.as_text(stamp))
        if stamp:
            self._apply_stamp(resource, shaped, stamp)
        self._route(resource, shaped, subject.namespace)

        # Forced settings can change its scheduler, its queue and its size, so what will run is what is checked.
        admitted = replace(
            self.as_admitted(resource, shaped, subject.namespace),
            priority=subject.priority,
            fallback_priority=subject.fallback_priority,
        )
        if admitted != subject:
            ruling.refusals = rule_on(admitted, self.steps).refusals
        return ruling

    def _apply_stamp(self, resource: Resource, shaped: Manifest, stamp: Stamp) -> None:
        for step in self.steps:
            step.shape_workload(resource, shaped, stamp)
        if resource == POD:
            stamps.shape_pod(shaped, stamp, self.steps, self.classes)
        elif path := ADAPTERS[resource].group_priority_path:
            group = {path[-1]: field_at(shaped, path)}
            if stamps.set_priority_class(group, path[-1], stamp, self.classes):
                mapping_at(shaped, path[:-1]).update(group)

    def on_update(self, resource: Resource, old: Manifest, new: Manifest, namespace: str) -> tuple[Ruling, Manifest]:
        shaped = copy_of(new)
        owner = controller_of(old)
        earlier = self.as_stamped(resource, old, namespace)
        if resource != POD_GROUP and owner is None:
            fresh = self.subject(resource, new, namespace)
            # Otherwise a workload could be admitted without GPUs, and be given them once it is past the policy.
            if fresh.has_gpu_pods and not earlier.has_gpu_pods:
                return self._shape(resource, shaped, fresh), shaped
            stamps.write_stamp(resource, shaped, next(filter(None, stamps.written_stamps(resource, old)), None))
        subject = self._group(new, namespace) if resource == POD_GROUP else self.as_stamped(resource, shaped, namespace)
        if resource == POD_GROUP:
            return rule_on(subject, self.steps if subject.asks_more_than(earlier) else ()), shaped
        if owner and owner == controller_of(new) and vouches_for(owner, resource) and (maker := resource_of(owner)):
            # A RayJob's cluster is part of an experiment, though a RayCluster by itself is a task.
            subject = replace(subject, kind_type=ADAPTERS[maker].type_of(Gpus()))
        # With its first GPUs it may come under a policy, and without its last ones its CPUs count.
        if subject.has_gpu_pods == earlier.has_gpu_pods and not subject.asks_more_than(earlier):
            added = subject.resources - earlier.resources
            return rule_on(subject, [step for step in self.steps if step.guards(added)]), shaped
        return rule_on(_as_chosen(subject) if subject.rank > earlier.rank else subject, self.steps), shaped

    def leaves_room_for(self, resource: Resource, child: Manifest, workload: Manifest, ruling: Ruling) -> bool:
        """Return whether a workload shows, or held before the portal's stop, all that its refused child asks for."""
        kind, namespace = resource_of(workload), workload["metadata"]["namespace"]
        if kind is None:
            return False
        part, whole = self._part(resource, child, namespace), self.as_stamped(kind, workload, namespace)
        adapter = ADAPTERS[kind]
        surge = sum(pods.gpus.total for pods in adapter.surge_pod_sets(workload))
        gpus = max(whole.gpus + surge, self.gpus_before_stops.get(workload["metadata"]["uid"], 0))
        if resource == POD_GROUP:
            created = workload["metadata"].get("creationTimestamp")
            if created and all(datetime.fromisoformat(created) < refusal.since for refusal in ruling.refusals):
                # Its operator may be what sends it to Volcano's default queue.
                whole = replace(whole, routes=whole.routes if whole.queues else (Route(STOCK_NAME),))
            elif kind == POD and part.rank <= whole.rank:
                # Edits of a pod's annotations are not checked, so a newer pod vouches only for its priority.
                return not rule_on(replace(part, priority=None), self.steps).refusals
        elif adapter.queue(workload):
            # Its operator puts these pods into the workload's own PodGroup.
            part = replace(part, routes=tuple(route for route in part.routes if route.named_queue))
        is_guarded = any(step.guards(part.resources - whole.resources) for step in self.steps)
        return not (is_guarded or part.asks_more_than(replace(whole, gpus=gpus)))

    def rehearse(self, resource: Resource, manifest: Manifest, namespace: str) -> tuple[Ruling, Manifest]:
        """Like creating it, but the templates also show what their pods would get."""
        ruling, shaped = self.on_create(resource, manifest, namespace)
        if resource in ADAPTERS and controller_of(manifest) is None:
            for pod_set in ADAPTERS[resource].pod_sets(shaped):
                if _is_written_in(shaped, pod_set):
                    stamps.shape_pod(pod_set.template, stamps.stamp_for(ruling), self.steps, self.classes)
                    self._route(POD, pod_set.template, namespace)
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
    children = ADAPTERS[kind].children if kind and kind in ADAPTERS else ()
    return child in children


def workload_above(child: Manifest) -> tuple[Resource, str] | None:
    """The kind and name of the workload that made this, also through owners that the portal doesn't read."""
    if (owner := controller_of(child)) is None:
        return None
    labels = field_at(child, ("spec", "template", "metadata", "labels")) or {}
    for resource, adapter in ADAPTERS.items():
        if (gap := adapter.gap) and (gap.group, gap.kind) == _group_and_kind(owner) and labels.get(gap.label):
            return resource, labels[gap.label]
    kind = resource_of(owner)
    is_workload = kind in ADAPTERS and (kind != POD or resource_of(child) == POD_GROUP)
    return (kind, owner["name"]) if kind and is_workload else None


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
    return replace(subject, priority=max(priorities, key=_value, default=None))


def _value(priority: Priority) -> int:
    return priority.value
