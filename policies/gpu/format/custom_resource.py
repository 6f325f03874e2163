"""Builds the CustomResourceDefinition of GpuPolicy from the same models that validate a manifest."""

from typing import Any

from policies.gpu.format.definition import GROUP, OWNERS, RESOURCE_KIND, VERSION, Spec

# Without defaults, so that a resource comes back as it was sent.
_KEPT = {"type", "description", "enum", "required", "x-kubernetes-preserve-unknown-fields"} | {
    f"{bound}{what}" for bound in ("min", "max") for what in ("imum", "Items", "Properties")
}
_COLUMNS = (
    ("Kind", "string", ".spec.kind"),
    ("Mode", "string", ".spec.mode"),
    ("Pending", "integer", ".status.pendingApprovals"),
    ("Blocked by", "string", ".status.blockedBy"),
    ("Last action", "string", ".status.lastAction.summary"),
    ("Age", "date", ".metadata.creationTimestamp"),
)


def crd() -> dict[str, Any]:
    columns: list[dict[str, Any]] = [{"name": name, "type": kind, "jsonPath": path} for name, kind, path in _COLUMNS]
    wide = [("Window", ".spec.window"), ("Message", ".status.message")]
    columns += [{"name": name, "type": "string", "jsonPath": path, "priority": 1} for name, path in wide]
    schema = {
        "type": "object",
        "description": "One bounded permission for the GPU optimizer.",
        "required": ["spec"],
        "properties": {"spec": _spec(), "status": _status()},
    }
    version = {
        "name": VERSION,
        "served": True,
        "storage": True,
        "subresources": {"status": {}},
        "additionalPrinterColumns": columns,
        "schema": {"openAPIV3Schema": schema},
    }
    names = {
        "kind": RESOURCE_KIND,
        "listKind": f"{RESOURCE_KIND}List",
        "plural": "gpupolicies",
        "singular": "gpupolicy",
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"gpupolicies.{GROUP}"},
        "spec": {"group": GROUP, "scope": "Cluster", "names": names, "versions": [version]},
    }


def _spec() -> dict[str, Any]:
    schema = Spec.model_json_schema()
    spec = _structural(schema, schema["$defs"])
    for name, owner in OWNERS.items():
        field = spec["properties"][name]
        field["description"] = f"{owner} only. {field.get('description', '')}".strip()
    return spec


def _structural(schema: dict[str, Any], parts: dict[str, Any]) -> dict[str, Any]:
    """Rewrite a JSON Schema as Kubernetes takes it: no references, and no choice between a type and null."""
    if "anyOf" in schema:
        schema = next(choice for choice in schema["anyOf"] if choice.get("type") != "null") | schema
    if "$ref" in schema:
        schema = parts[schema["$ref"].rpartition("/")[2]] | schema
    result = {key: value for key, value in schema.items() if key in _KEPT}
    if "properties" in schema:
        result["properties"] = {name: _structural(field, parts) for name, field in schema["properties"].items()}
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            result[key] = _structural(schema[key], parts)
    return result


def _status() -> dict[str, Any]:
    action = {name: {"type": "string"} for name in ("uuid", "summary", "state", "at")}
    return {
        "type": "object",
        "properties": {
            "lastAction": {"type": "object", "description": "Its latest action.", "properties": action},
            "pendingApprovals": {"type": "integer", "description": "How many of its actions wait for a person."},
            "blockedBy": {"type": "string", "description": "The limit that stopped it."},
            "notes": {"type": "array", "items": {"type": "string"}, "description": "What it leaves alone, and why."},
            "message": {"type": "string", "description": "Anything else that the portal has to say about it."},
        },
    }
