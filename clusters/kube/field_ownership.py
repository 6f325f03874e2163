"""Gives the fields that the portal wrote back to their managers, so that their server-side apply does not conflict."""

import logging
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from clusters.kube.manifests import FIELD_MANAGER
from clusters.kube.resources import Manifest, Resource
from clusters.kube.writing import was_refused
from core.errors import Unreachable

if TYPE_CHECKING:
    from clusters.kube.client import KubeClient

logger = logging.getLogger(__name__)

# Controllers react to a change immediately, and each of their writes makes ours stale.
ATTEMPTS = 8
Field = tuple[str, ...]


def give_back(kube: "KubeClient", resource: Resource, before: Manifest, written: Manifest) -> None:
    """Call it after a patch. Kubernetes gives a writer every field that it changes, so this takes a second write.

    It never fails the change itself. If it is missed, the next write to the object frees the fields.
    """
    name, namespace, uid = (written["metadata"].get(key, "") for key in ("name", "namespace", "uid"))
    seen: Manifest | None = written
    try:
        for _ in range(ATTEMPTS):
            if not seen or seen["metadata"]["uid"] != uid or not (entries := without_portal(before, seen)):
                return
            metadata = {"resourceVersion": seen["metadata"]["resourceVersion"], "managedFields": entries}
            try:
                kube.patch(resource, name, namespace, {"metadata": metadata})
                return
            except Unreachable as error:
                if not was_refused(error, 409):
                    raise
            seen = kube.get(resource, name, namespace)
    except Unreachable as error:
        logger.warning("The portal still manages fields of %s %s/%s: %s", resource.kind, namespace, name, error)


def without_portal(before: Manifest, after: Manifest) -> list[Manifest]:
    """The `managedFields` that `after` should have, or none if they are right. A field that is new gets no manager."""
    earlier, entries = _entries(before), _entries(after)
    own = [entries.pop(key) for key in list(entries) if key[0] == FIELD_MANAGER and not key[2]]
    taken = {field for entry in own for field in _fields(entry.get("fieldsV1") or {})}
    for key, entry in earlier.items():
        if key[0] == FIELD_MANAGER:
            continue
        had = set(_fields(entry.get("fieldsV1") or {}))
        has = set(_fields(entries.get(key, {}).get("fieldsV1") or {}))
        # A GPU request that took the place of another is its manager's too, or an apply would ask for both.
        renamed_in = {field[:-1] for field in had - has if field[-2:-1] in (("f:limits",), ("f:requests",))}
        if back := {field for field in taken if field in had or field[:-1] in renamed_in}:
            entries[key] = {**entries.get(key, entry), "fieldsV1": _tree(has | back)}
    # An object that only the portal has written to is the portal's own.
    return list(entries.values()) if own and any(key[2] != "status" for key in entries) else []


def _entries(manifest: Manifest) -> dict[tuple[str, ...], Manifest]:
    keys = ("manager", "operation", "subresource", "apiVersion")
    listed = manifest.get("metadata", {}).get("managedFields") or ()
    return {tuple(entry.get(key, "") for key in keys): entry for entry in listed}


def _fields(tree: Manifest, at: Field = ()) -> Iterator[Field]:
    """In `fieldsV1`, a field is a leaf, or has the key "." beside its children."""
    for key, children in tree.items():
        if children:
            yield from _fields(children, (*at, key))
        else:
            yield at if key == "." else (*at, key)


def _tree(fields: set[Field]) -> Manifest:
    tree: dict[str, Any] = {}
    # Children come first, so that a parent knows whether it is a leaf.
    for field in sorted(fields, key=len, reverse=True):
        node = tree
        for key in field:
            node = node.setdefault(key, {})
        if node:
            node["."] = {}
    return tree
