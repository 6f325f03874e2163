"""The GpuPolicy manifest: one definition, from which both the portal's checks and the CRD come. Pure."""

from core.documents.findings import Finding, Refused
from policies.gpu.format.definition import API_VERSION, KINDS, MODES, RESOURCE_KIND, Spec
from policies.gpu.format.mig import profile_problem
from policies.gpu.format.overlap import ATTACHABLE, overlaps
from policies.gpu.format.reading import Manifest, as_yaml, manifest_from, read_manifest
from policies.gpu.format.resource import crd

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
