"""Lets a ScaleToZero policy be replayed."""

from copy import deepcopy
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError

from actions.proposals.stops import Policy
from actions.replay.kinds import Draft, Kind
from clusters.connections.models import Cluster
from core.documents.findings_error import refusals_as_invalid
from policies.gpu import checks
from policies.gpu.format import manifest_from
from policies.gpu.loading import planner_of, policy_of, with_pools
from policies.gpu.models import POLICY_TYPE, GpuPolicy, PolicyKind
from policies.gpu.planners.scale_to_zero import ScaleToZeroPlanner
from policies.gpu.plugins import SCALE_TO_ZERO
from policies.gpu.preview import among_saved


def with_setting(data: dict[str, Any], compute_below: float, duration_hours: float) -> dict[str, Any]:
    """Return the manifest with this threshold and duration. An equal value stays as it was written."""
    data, idle = deepcopy(data), manifest_from(data).spec.idle
    assert idle
    if compute_below != idle.below_percent:
        data["spec"]["idle"]["gpuUtilizationBelow"] = f"{_plain(compute_below)}%"
    if abs(duration_hours * 3600 - idle.duration.total_seconds()) > 0.001:
        data["spec"]["idle"]["for"] = f"{_plain(duration_hours)}h"
    return data


def _plain(number: float) -> str:
    return f"{number:.9f}".rstrip("0").rstrip(".")


def _find(uuid: UUID) -> GpuPolicy | None:
    return GpuPolicy.objects.filter(uuid=uuid).first()


def _read(saved: GpuPolicy | None, data: dict[str, Any] | None) -> Draft:
    with refusals_as_invalid():
        manifest = manifest_from(saved.manifest if saved and data is None else data)
    if saved:
        checks.require_same_policy(manifest, saved)
    if manifest.kind != PolicyKind.SCALE_TO_ZERO:
        raise ValidationError({"policy": "Of the GPU policies, only ScaleToZero can be replayed."})
    draft = GpuPolicy(name=manifest.name, kind=manifest.kind, manifest=manifest.data)
    draft.uuid = saved.uuid if saved else draft.uuid
    policies = among_saved(draft, saved)

    def planner(cluster: Cluster, policy: Policy) -> ScaleToZeroPlanner:
        found = with_pools(planner_of(policies, cluster), cluster)
        items = [replace(one, policy=policy) if one.policy.uuid == draft.uuid else one for one in found.policies]
        return replace(found, policies=items)

    return Draft(policy_of(draft), manifest.data, planner, draft.is_for)


KIND = Kind(POLICY_TYPE, "GPU policy", SCALE_TO_ZERO.name, _find, _read, "gpu-policy-create", "gpu-policy-edit")
