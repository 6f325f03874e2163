"""What several controllers need to know about pods."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from clusters.kube.resources import POD, Manifest
from portal.sandbox.controllers.view import View, annotations, is_deleted, labels, status


def phase(pod: Manifest) -> str:
    return status(pod).get("phase", "Pending")


def is_finished(pod: Manifest) -> bool:
    return phase(pod) in ("Succeeded", "Failed")


def is_active(pod: Manifest) -> bool:
    return not is_finished(pod) and not is_deleted(pod)


def is_bound(pod: Manifest) -> bool:
    return bool(pod["spec"].get("nodeName"))


def count_phases(pods: Iterable[Manifest]) -> Counter[str]:
    return Counter("Terminating" if is_deleted(pod) else phase(pod) for pod in pods)


def create_pod(view: View, owner: Manifest, template: Manifest, metadata: Manifest, **spec: Any) -> None:
    """Create a pod from `template`, with `metadata` and `spec` laid over it."""
    inherited = {
        "labels": labels(template) | metadata.get("labels", {}),
        "annotations": annotations(template) | metadata.get("annotations", {}),
    }
    view.create(POD, owner, metadata | inherited, spec=template["spec"] | spec)
