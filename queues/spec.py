"""The part of a Volcano Queue that the portal edits, read from a manifest and written as a merge patch."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from clusters.kube.manifests import parse_quantity
from clusters.kube.resources import Manifest

ROOT, DEFAULT = "root", "default"
GPU = "nvidia.com/gpu"
# What a queue is allocated, by the portal's name for it.
RESOURCES = {"cpu": "cpu", "memory": "memory", "vgpu": "volcano.sh/vgpu-number", "gpus": GPU}
AMOUNT_FIELDS = ("capability", "deserved", "guarantee")
ADVANCED_FIELDS = ("reclaimable", *AMOUNT_FIELDS, "priority", "parent")
SPEC_FIELDS = ("weight", *ADVANCED_FIELDS)

Amounts = dict[str, str]


@dataclass(frozen=True)
class Spec:
    """The defaults are what Volcano takes a missing field to mean."""

    weight: int = 1
    reclaimable: bool = True
    capability: Amounts = field(default_factory=dict)
    deserved: Amounts = field(default_factory=dict)
    guarantee: Amounts = field(default_factory=dict)
    priority: int = 0
    # Empty directly under root, whose name Volcano's controller fills in by itself.
    parent: str = ""

    @classmethod
    def of(cls, manifest: Manifest) -> Self:
        spec = manifest.get("spec") or {}
        parent = spec.get("parent") or ""
        return cls(
            weight=spec.get("weight") or 1,
            reclaimable=spec.get("reclaimable") is not False,
            capability=_as_text(spec.get("capability")),
            deserved=_as_text(spec.get("deserved")),
            guarantee=_as_text((spec.get("guarantee") or {}).get("resource")),
            priority=spec.get("priority") or 0,
            parent="" if parent == ROOT else parent,
        )

    def changed_from(self, old: "Spec") -> list[str]:
        return [name for name in SPEC_FIELDS if getattr(self, name) != getattr(old, name)]

    def patch_from(self, old: "Spec") -> Manifest:
        """Names only what differs, so everything else in the Queue stays as it is."""
        patch: Manifest = {}
        for name in self.changed_from(old):
            value = getattr(self, name)
            if name in AMOUNT_FIELDS:
                # A merge patch keeps the keys that it does not mention.
                value = dict.fromkeys(getattr(old, name)) | value if value else None
            elif name == "parent":
                # Newer schemas refuse an empty one.
                value = value or None
            patch[name] = {"resource": value} if name == "guarantee" else value
        return patch

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def amount(amounts: Mapping[str, Any], resource: str) -> float:
    """Zero when it is missing, or negative, which a Queue's schema lets through."""
    try:
        return parse_quantity(amounts.get(resource, 0))
    except ValueError:
        return 0.0


def shown(resource: str, number: float) -> str:
    unit = ""
    if resource == "memory":
        for larger in ("Ki", "Mi", "Gi", "Ti", "Pi"):
            if number >= 1024:
                number, unit = number / 1024, larger
    return f"{number:.{1 if unit else 3}f}".rstrip("0").rstrip(".") + unit


def _as_text(amounts: Mapping[str, Any] | None) -> Amounts:
    return {resource: str(quantity) for resource, quantity in (amounts or {}).items()}
