"""The `gpuportal/admitted` annotation, or stamp, records the policy versions that a workload was admitted under.

Its later pods are mutated by those versions, so editing a policy does not change them.
"""

import json
from collections.abc import Collection, Sequence
from typing import Any

from actions.admission.patches import mapping_at
from actions.admission.steps import Ruling, Stamp, Step
from actions.admission.subject import Classes
from clusters.adapters import ADAPTERS
from clusters.kube.manifests import annotation, field_at
from clusters.kube.resources import POD, Manifest, Resource

STAMP = "gpuportal/admitted"


def stamp_for(ruling: Ruling) -> Stamp:
    if ruling.forced_priority:
        return ruling.stamp | {"forcedPriority": ruling.forced_priority.class_name}
    return ruling.stamp | ({"defaultPriority": ruling.default_priority.class_name} if ruling.default_priority else {})


def stamp_on(pod: Manifest) -> Stamp:
    try:
        stamp = json.loads(field_at(pod, annotation(STAMP)) or "{}")
    except (ValueError, RecursionError):
        return {}
    return stamp if isinstance(stamp, dict) else {}


def written_stamps(resource: Resource, manifest: Manifest) -> list[str | None]:
    holders = ADAPTERS[resource].pod_metadata_holders(manifest)
    return [field_at(holder, annotation(STAMP)) for holder in holders]


def stamp_of(resource: Resource, manifest: Manifest) -> Stamp:
    return next(filter(None, map(stamp_on, ADAPTERS[resource].pod_metadata_holders(manifest))), {})


def add_to_stamp(resource: Resource, manifest: Manifest, source: Stamp, keys: Collection[str]) -> None:
    if added := {key: value for key, value in source.items() if key in keys}:
        write_stamp(resource, manifest, as_text({**stamp_of(resource, manifest), **added}))


def write_stamp(resource: Resource, manifest: Manifest, text: str | None) -> None:
    """Write the stamp where the kind's pods inherit it. None removes a stamp that the author wrote."""
    adapter = ADAPTERS[resource]
    holders = adapter.pod_metadata_holders(manifest)
    # On the pods of an InferenceService, a component's annotations override the service's own.
    for holder in (*holders, *(pod_set.template for pod_set in adapter.pod_sets(manifest))):
        if field_at(holder, annotation(STAMP)) is not None:
            del holder["metadata"]["annotations"][STAMP]
    for holder in holders if text else ():
        mapping_at(holder, ("metadata", "annotations"))[STAMP] = text


def as_text(stamp: Stamp) -> str | None:
    return json.dumps(stamp, separators=(",", ":"), sort_keys=True) if stamp else None


def shape_pod(pod: Manifest, stamp: Stamp, steps: Sequence[Step], classes: Classes) -> None:
    for step in steps:
        step.shape_pod(pod, stamp)
    spec = mapping_at(pod, ("spec",))
    if set_priority_class(spec, "priorityClassName", stamp, classes):
        # The API server filled these in for the old class, and refuses a mismatch. It fills them in again.
        spec.pop("priority", None)
        spec.pop("preemptionPolicy", None)


def shape_child_pod(pod: Manifest, workspace: str, steps: Sequence[Step], classes: Classes) -> None:
    """Shape a pod by the stamp that it got from its workload's template."""
    stamp = written = stamp_on(pod)
    if stamp:
        for step in steps:
            stamp = step.current_stamp(pod, stamp, workspace)
        if stamp != written:
            write_stamp(POD, pod, as_text(stamp))
        shape_pod(pod, stamp, steps, classes)


def set_priority_class(holder: Manifest, key: str, stamp: Stamp, classes: Classes) -> bool:
    present: Any = holder.get(key) or classes.default
    wanted = stamp.get("forcedPriority") or (stamp.get("defaultPriority") if present == classes.default else None)
    # A pod with a class that does not exist could not be created at all.
    if not isinstance(wanted, str) or wanted == present or wanted not in classes.values:
        return False
    holder[key] = wanted
    return True
