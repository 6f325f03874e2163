"""Stamps a new workload with its owner, and keeps that stamp through every edit."""

from datetime import UTC, datetime

from actions.admission.kinds import resource_of
from actions.admission.patches import mapping_at
from clusters.adapters import ADAPTERS
from clusters.kube.manifests import annotation, controller_of, field_at
from clusters.kube.resources import POD, Manifest, Resource
from clusters.workloads.owner_stamp import CREATED_BY, Signer, annotated_owner, usable_name

# Service accounts, controllers and nodes. Kubernetes reserves this prefix.
NOT_A_PERSON = "system:"


def stamp_owner(request: Manifest, resource: Resource, shaped: Manifest, signer: Signer) -> None:
    """Change `shaped` in place. What is not signed for the object is left alone: controllers copy it to children."""
    namespace, old = request.get("namespace", ""), request.get("oldObject")
    if old and signer.read(resource, namespace, old):
        wanted = field_at(old, annotation(CREATED_BY))
    elif not old and (owner := _owner_of_new(request, resource)):
        # Jobs with one `generateName` differ only in the microseconds, and a stamp that is seen twice names no owner.
        wanted = signer.write(resource, namespace, shaped, owner, datetime.now(UTC))
    else:
        if signer.read(resource, namespace, shaped):
            del shaped["metadata"]["annotations"][CREATED_BY]
        return
    mapping_at(shaped, ("metadata", "annotations"))[CREATED_BY] = wanted


def _owner_of_new(request: Manifest, resource: Resource) -> str:
    parent = controller_of(request["object"])
    # A child has its workload's owner, whatever its template says. Of an unknown kind, the portal sees only the pods.
    is_top = parent is None or (resource == POD and resource_of(parent) not in ADAPTERS)
    # A dry run would hand out a stamp for an object that someone else may create.
    if resource not in ADAPTERS or not is_top or request.get("dryRun"):
        return ""
    creator = field_at(request, ("userInfo", "username")) or ""
    return annotated_owner(request["object"]) if creator.startswith(NOT_A_PERSON) else usable_name(creator)
