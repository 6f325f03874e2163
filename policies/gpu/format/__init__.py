"""The GpuPolicy format. The portal's checks and the CRD come from one definition, without Django or I/O."""

# ruff: noqa: F401
from core.documents.findings import Finding, Refused
from policies.gpu.format.custom_resource import crd
from policies.gpu.format.definition import API_VERSION, ATTACHABLE, KINDS, MODES, RESOURCE_KIND, Spec, overlaps
from policies.gpu.format.reading import Manifest, as_yaml, manifest_from, read_manifest
from policies.gpu.format.values import profile_problem
