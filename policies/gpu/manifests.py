"""Manifests as the API receives them, and as each role may see them."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

from core.accounts.actor import Actor
from core.documents.findings_error import refusals_as_invalid
from core.documents.reading import read_json, read_one_yaml
from policies.gpu.format import Manifest, manifest_from
from policies.gpu.models import GpuPolicy

# Of a reply that is sent back. The format itself ignores `uuid`, `version` and `status`.
REPLY_KEYS = ("paused", "warnings")


@refusals_as_invalid()
def read_sent(text: str, *, is_json: bool) -> tuple[Manifest, dict[str, Any]]:
    """The manifest, and the whole mapping that it came in."""
    document = read_json(text) if is_json else read_one_yaml(text)
    body = document.value
    if not isinstance(body, dict) or "items" in body:
        return manifest_from(document), {}
    policy = {key: value for key, value in body.items() if key not in REPLY_KEYS}
    return manifest_from(replace(document, value=policy)), body


def manifest_for(actor: Actor, policy: GpuPolicy) -> dict[str, Any]:
    """Hide other namespaces from workspace roles, and also labels and annotations, which can mention them."""
    if actor.reads_everything:
        return dict(policy.manifest)
    data = deepcopy(policy.manifest) | {"metadata": {"name": policy.name}}
    for part in (data["spec"], data["spec"].get("timeSlicing", {})):
        if "namespaces" in part:
            part["namespaces"] = [name for name in part["namespaces"] if name in actor.namespace_roles]
    return dict(data)
