"""Manifests as the API receives them, and as each role may see them."""

from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from typing import Any

from core.accounts.actor import Actor
from core.documents.findings import dotted
from core.documents.findings_error import refusals_as_invalid
from core.documents.reading import YamlDocument, load_json, load_yaml, read_yaml
from policies.gpu.format import Finding, Manifest, Refused, manifest_from, read_manifest
from policies.gpu.models import GpuPolicy

# Of a reply that is sent back. The format itself ignores `uuid`, `version` and `status`.
REPLY_KEYS = ("paused", "warnings")


@refusals_as_invalid()
def read_sent(text: str, *, is_json: bool) -> tuple[Manifest, dict[str, Any]]:
    """The manifest, and the whole mapping that it came in."""
    body = load_json(text) if is_json else load_yaml(text)
    if not isinstance(body, dict) or "items" in body:
        return read_manifest(text), {}
    source = YamlDocument()
    # Nearly all JSON is YAML too, and the YAML reader knows the lines.
    with suppress(ValueError):
        source = read_yaml(text)[0]
    try:
        manifest = manifest_from({key: value for key, value in body.items() if key not in REPLY_KEYS})
    except Refused as refused:
        lines = {dotted(at): line for at, line in source.lines.items()}
        raise Refused(_located(finding, lines) for finding in refused.findings) from None
    return replace(manifest, source=source), body


def manifest_for(actor: Actor, policy: GpuPolicy) -> dict[str, Any]:
    """Workspace roles learn of no namespace but their own, and labels and annotations may name any."""
    if actor.reads_everything:
        return dict(policy.manifest)
    data = deepcopy(policy.manifest) | {"metadata": {"name": policy.name}}
    for part in (data["spec"], data["spec"].get("timeSlicing", {})):
        if "namespaces" in part:
            part["namespaces"] = [name for name in part["namespaces"] if name in actor.namespace_roles]
    return dict(data)


def _located(finding: Finding, lines: dict[str, int]) -> Finding:
    """A field that is missing gets its nearest parent's line."""
    path = finding.path
    while path and path not in lines:
        path = path.rpartition(".")[0]
    return replace(finding, line=lines.get(path))
