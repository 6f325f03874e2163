"""After each pass, resolves interrupted writes and records drift and restarts in the audit log."""

from collections.abc import Collection

from clusters.connections.models import Cluster
from clusters.kube.resources import CONFIG_MAP
from clusters.workloads.snapshot import Snapshot
from clusters.writes.client import settle
from clusters.writes.models import PendingWrite
from core.accounts.actor import Actor
from core.audit import services as audit
from core.db.versioning import saving
from policies.scheduling import records, status
from policies.scheduling.config_map import pending_for
from policies.scheduling.models import Load, Target, Trouble
from policies.scheduling.status import Standing, Status


def watch_policies(cluster: Cluster, snapshot: Snapshot, idle_uids: Collection[str]) -> None:
    settle(PendingWrite.objects.to(cluster, CONFIG_MAP))
    for target in Target.objects.filter(cluster=cluster).exclude(policy=None):
        _record(target, status.inspect(target))


@saving()
def _record(target: Target, seen: Status) -> None:
    # Ignore what was read while the portal itself was writing.
    if seen.state == Standing.WRITING or pending_for(target).exists():
        return
    trouble, detail = _trouble(seen)
    found = {"trouble": trouble}
    if seen.load != Load.NOT_CONFIRMED:
        found |= {"load": seen.load, "load_detail": seen.load_detail}
    unchanged = Target.objects.filter(
        pk=target.pk, policy=target.policy, written_at=target.written_at, trouble=target.trouble
    )
    if unchanged.update(**found) and trouble and trouble != target.trouble:
        # PostgreSQL cannot store a NUL.
        after = {"diff": str(seen.drift).replace("\0", "^@")} if seen.drift else None
        summary = f"{detail} The enabled policy is {target.policy}."
        audit.record(Actor.system(), trouble, records.target_subject(target), summary, after=after)


def _trouble(seen: Status) -> tuple[str, str]:
    if seen.state == Standing.DRIFTED:
        return Trouble.DRIFTED, seen.detail
    if seen.state == Standing.MISSING:
        return Trouble.LOST, seen.detail
    if seen.restart:
        return Trouble.RESTARTED, seen.restart
    if seen.load == Load.REJECTED:
        return Trouble.REJECTED, f"The scheduler rejected its configuration. {seen.load_detail}"
    return "", ""
