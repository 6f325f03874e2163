"""Choosing a workload's policy by hand."""

from collections.abc import Iterable
from functools import cache
from typing import Any
from uuid import uuid5

from actions import gate
from actions.passes import request_pass
from clusters.workloads.models import BuiltIn, Origin, Workload, may_choose_policy
from clusters.workloads.snapshot import Attachment
from core.accounts.actor import Actor, require
from core.accounts.models import Workspace
from core.audit import services as audit
from core.audit.audited_edits import Problems
from core.db.versioning import saving
from core.errors import Conflict
from core.options.models import Options
from policies.gpu.models import GpuPolicy
from policies.rules.attaching import PROTECTED, UNKNOWN_POLICY
from policies.rules.catalog import find_policy, load_catalog
from policies.rules.models import Choice

AUDITED_AS = "workload-policy"


def require_chooser(actor: Actor, namespace: str) -> None:
    require(
        may_choose_policy(actor, namespace, Options.current()),
        "Only a platform admin may do this, or an admin of its workspace while users' exemptions are honoured.",
    )


@saving()
def choose_policy(actor: Actor, workload: Workload, policy: str, comment: str = "") -> Workload:
    require_chooser(actor, workload.namespace)
    problems = Problems()
    found = problems.check("policy", find_policy, actor, policy)
    problems.raise_any()
    gate.lock(workload.cluster_id)
    row = Workload.objects.present().filter(pk=workload.pk).first()
    if row is None:
        raise Conflict(f"{workload} has finished or been deleted.")
    before = {"policy": row.policy_name, "source": row.policy_source}
    choice = Choice.objects.filter(workload=row).first() or Choice(workload=row)
    choice.point_at(found)
    choice.by_platform_admin = actor.is_admin
    choice.save()
    _show(row, Attachment(choice.policy, Origin.MANUAL), "")
    after = {"policy": choice.policy, "source": Origin.MANUAL.value}
    summary = f"Chose the policy {choice.policy} for {row}."
    audit.record(actor, "chosen", subject_of(row), summary, before=before, after=after, comment=comment)
    request_pass(Actor.system(), row.cluster)
    return row


def fall_back(rows: Iterable[Workload]) -> None:
    """Show the policy that applies without a manual choice. It uses the last pass's matches until the next pass."""
    catalog_of = cache(load_catalog)
    for row in rows:
        catalog = catalog_of(row.cluster)
        rule = next((rule for rule in catalog.rules if rule.uuid in row.matched_rules), None)
        policy = Attachment(rule.policy, Origin.RULE) if rule else catalog.detected(row.type, row.namespace)
        _show(row, policy, rule.tag if rule else "")


def release_workloads(instance: GpuPolicy, **signal: Any) -> None:
    """Called after a GpuPolicy and its manual choices are deleted."""
    if instance.name not in list(BuiltIn):
        fall_back(Workload.objects.present().filter(policy_name=instance.name).select_related("cluster"))


def choose_again(policy: GpuPolicy, choices: list[dict[str, Any]]) -> None:
    """Called when a GpuPolicy's deletion is reverted. A choice that was made since stays."""
    by_admin = {choice["workload"]: choice["by_platform_admin"] for choice in choices}
    for row in Workload.objects.filter(uuid__in=by_admin, policy_choice=None):
        Choice.objects.create(workload=row, gpu_policy=policy, by_platform_admin=by_admin[str(row.uuid)])
        _show(row, Attachment(policy.name, Origin.MANUAL), "")


def subject_of(row: Workload) -> audit.Subject:
    workspace = Workspace.objects.filter(namespaces__name=row.namespace).first()
    # Under the workload's own UUID, the entry would keep an earlier change of priority from being reverted.
    return audit.Subject(AUDITED_AS, uuid5(row.uuid, AUDITED_AS), str(row), workspace, row.cluster.name, row.namespace)


def _show(row: Workload, policy: Attachment, tag: str) -> None:
    row.policy_name, row.policy_source, row.tag = policy.name, policy.source, tag
    if row.spared_because in ("", PROTECTED, UNKNOWN_POLICY):
        row.spared_because = PROTECTED if policy.name == BuiltIn.PROTECTED else ""
    row.save(update_fields=["policy_name", "policy_source", "tag", "spared_because"])
