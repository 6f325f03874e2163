"""The admission step that restricts time-sliced GPUs to the listed namespaces. The device plugin cannot do that."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q

from actions.admission.steps import Refusal, Ruling, Step
from actions.admission.subject import Subject
from actions.models import OPEN, Action, Kind, State
from actions.steps.gpu_requests import MoveRequest
from clusters.connections.models import Cluster
from clusters.nodes.gpu_operator import SHARED_GPU
from core.options.models import DefaultMode, Options
from policies.gpu.models import GpuPolicy, PolicyKind


@dataclass(frozen=True)
class SharedGpuAccess(Step):
    namespaces: frozenset[str]
    # None while no policy allows time-slicing. The portal then ignores any time-slicing that the cluster has.
    since: datetime | None

    guarded_resources = frozenset([SHARED_GPU])

    def judge(self, subject: Subject, ruling: Ruling) -> None:
        if self.since and SHARED_GPU in subject.resources and subject.namespace not in self.namespaces:
            message = (
                f"{SHARED_GPU} is kept for the timeSlicing.namespaces of Sharing policies, "
                f"and namespace {subject.namespace} is not among them"
            )
            ruling.refusals.append(Refusal(message, self.since))


def shared_gpu_access(cluster: Cluster | None) -> SharedGpuAccess:
    """A policy that is paused, or only recommends, refuses nothing unless it has time-sliced a node."""
    namespaces: set[str] = set()
    changes = []
    policies = list(GpuPolicy.objects.filter(kind=PolicyKind.SHARING))
    for policy in policies:
        # `parsed` would validate the whole manifest again, and the webhook runs this every second or two.
        spec = policy.manifest["spec"]
        named = spec.get("timeSlicing", {}).get("namespaces")
        if named and (policy.is_for(cluster) if cluster else not spec.get("clusters")):
            acts = (spec.get("mode") or Options.current().default_mode) != DefaultMode.RECOMMEND
            if (acts and not policy.paused) or _has_time_sliced(policy, cluster):
                namespaces.update(named)
                changes.append(policy.updated_at)
            elif acts:
                # A pause takes no shared GPU away from its namespaces.
                namespaces.update(named)
    # Deleting a policy does not open the nodes that it time-sliced to everyone.
    left = Action.objects.filter(cluster=cluster, kind=Kind.TIME_SLICE, in_effect=True)
    for action in left.exclude(policy_uuid__in=[policy.uuid for policy in policies]):
        moves = (step for step in action.planned_steps if isinstance(step, MoveRequest))
        namespaces.update(step.resize.workload.namespace for step in moves)
        changes.append(action.created_at)
    return SharedGpuAccess(frozenset(namespaces), max(changes, default=None))


def _has_time_sliced(policy: GpuPolicy, cluster: Cluster | None) -> bool:
    """An approved or running action counts too, since a person can approve a recommendation."""
    own = Action.objects.filter(cluster=cluster, kind=Kind.TIME_SLICE, policy_uuid=policy.uuid)
    return own.filter(
        Q(in_effect=True) | Q(state=State.RUNNING) | Q(state__in=OPEN, approved_at__isnull=False)
    ).exists()
