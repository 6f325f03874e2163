"""What a policy would stop if it were saved, and not paused, now."""

from dataclasses import replace

from actions.impact.check import Impact, impact_of
from actions.impact.previews import Outcome, Preview, preview_in
from actions.planning.stops import annotate
from clusters.connections.models import Cluster
from clusters.workloads.services import observe
from core.accounts.actor import Actor
from policies.gpu import checks, services
from policies.gpu.format import Manifest
from policies.gpu.loading import planner_of, with_pools
from policies.gpu.models import GpuPolicy, PolicyKind


def preview(actor: Actor, manifest: Manifest, existing: GpuPolicy | None) -> Preview:
    actor.require_admin()
    if existing:
        checks.require_same_policy(manifest, existing)
    if manifest.kind != PolicyKind.SCALE_TO_ZERO:
        return Preview()
    draft = GpuPolicy(name=manifest.name, kind=manifest.kind, manifest=manifest.data)
    policies = among_saved(draft, existing)
    clusters = filter(draft.is_for, Cluster.objects.all())
    return preview_in(clusters, lambda cluster, result: _preview_cluster(cluster, draft, policies, result))


def impact_of_saving(actor: Actor, manifest: Manifest, existing: GpuPolicy | None) -> Impact:
    """A paused policy stays paused."""
    if existing:
        return impact_of(actor, lambda: services.replace_manifest(actor, existing, manifest, ""))
    return impact_of(actor, lambda: services.add_policy(actor, manifest, ""))


def among_saved(draft: GpuPolicy, existing: GpuPolicy | None) -> list[GpuPolicy]:
    """Return the policies of this kind, oldest first, with the draft where saving would put it."""
    saved = list(GpuPolicy.objects.filter(kind=draft.kind).oldest_first())
    return [draft if policy == existing else policy for policy in saved] if existing in saved else [*saved, draft]


def _preview_cluster(cluster: Cluster, draft: GpuPolicy, policies: list[GpuPolicy], result: Preview) -> None:
    planner, alone = (with_pools(planner_of(some, cluster), cluster) for some in (policies, [draft]))
    policy = alone.policies[0].policy
    snapshot = annotate(cluster, observe(cluster))
    # Planning without usage finds each workload's policy, so that only the draft's workloads need their history.
    deciders = {decision.workload.uid: decision.policy for decision in planner.plan(snapshot, snapshot.taken_at)}
    own = []
    for decision in alone.plan(snapshot, snapshot.taken_at):
        decider = deciders.get(decision.workload.uid)
        if decider == policy:
            own.append(decision.workload)
        elif decider:
            result.add(cluster, decision.workload, Outcome.SPARED, f"The GPU policy {decider.name} decides.")
    result.add_plan(cluster, replace(snapshot, workloads=tuple(own)), planner, [policy.rule], policy)
