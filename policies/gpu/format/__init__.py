"""The GpuPolicy format. The portal's checks and the CRD come from one definition, without Django or I/O."""

from core.documents.findings import Finding, Refused
from policies.gpu.format.custom_resource import crd
from policies.gpu.format.definition import API_VERSION, ATTACHABLE, KINDS, MODES, RESOURCE_KIND, Spec, overlaps
from policies.gpu.format.reading import Manifest, as_yaml, manifest_from, read_manifest
from policies.gpu.format.values import profile_problem

__all__ = [
    "API_VERSION",
    "ATTACHABLE",
    "KINDS",
    "MODES",
    "RESOURCE_KIND",
    "Finding",
    "Manifest",
    "Refused",
    "Spec",
    "as_yaml",
    "crd",
    "manifest_from",
    "overlaps",
    "profile_problem",
    "read_manifest",
]
