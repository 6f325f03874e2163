"""After each pass: settle interrupted writes, and put drift and restarts on record."""

from collections.abc import Collection

from clusters.connections.models import Cluster
from clusters.workloads.snapshot import Snapshot
from core.accounts.actor import Actor
from core.audit import services as audit
from core.db.versioning import saving
from policies.scheduling import records, status, writes
from policies.scheduling.models import Load, Target, Trouble
from policies.scheduling.status import Standing, Status


def watch_policies(cluster: Cluster, snapshot: Snapshot, idle_uids: Collection[str]) -> None:
    targets = Target.objects.filter(cluster=cluster)
    for target in targets.exclude(intent_policy=None):
        writes.settle(target)
    for target in targets.filter(intent_policy=None).exclude(policy=None):
        _record(target, status.inspect(target))


@saving()
def _record(target: Target, seen: Status) -> None:
    trouble, detail = _trouble(seen)
    found = {"trouble": trouble}
    if seen.load != Load.NOT_CONFIRMED:
        found |= {"load": seen.load, "load_detail": seen.load_detail}
    # What was seen while the portal itself was writing says nothing.
    unchanged = Target.objects.filter(
        pk=target.pk, policy=target.policy, written_at=target.written_at, intent_policy=None, trouble=target.trouble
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
