"""Restore Detected Policy: removes manual choices. It writes to a cluster, so call it outside a transaction."""

from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial

from actions.passes import request_pass
from clusters.adapters import ADAPTERS
from clusters.adapters.steps.base import Ref, read_and_write
from clusters.connections.connect import kube_for
from clusters.connections.models import Cluster
from clusters.kube.client import ApiError, KubeClient
from clusters.kube.manifests import field_at
from clusters.kube.resources import CRON_JOB, JOB, POD, Manifest
from clusters.objects import ODD_OBJECT, storable
from clusters.workloads.marks import POLICY_ANNOTATION, is_system_namespace
from clusters.workloads.models import Workload
from clusters.workloads.services import system_namespaces
from clusters.workloads.snapshot import Snapshot
from core.accounts.actor import Actor
from core.audit import services as audit
from core.audit.models import Outcome
from core.db.trial import current_trial
from core.db.versioning import saving
from core.errors import Unreachable
from policies.rules.choices import fall_back, require_chooser, subject_of
from policies.rules.explanation import read_families
from policies.rules.families import CHOSEN, Family
from policies.rules.models import Choice

RESTARTS = "The annotation is on its pod template, and removing it there restarts its pods. Allow restarts to go ahead."


@dataclass
class Item:
    workload: Workload
    family: Family
    chosen: str
    annotated: list[str]
    restarts: int
    reason: str = ""


@dataclass
class Restoration:
    dry_run: bool
    workloads: list[Item] = field(default_factory=list)
    skipped: list[Item] = field(default_factory=list)

    @property
    def count(self) -> int:
        return len(self.workloads)


def restore_detected_policy(
    actor: Actor,
    cluster: Cluster,
    namespace: str = "",
    workload: Workload | None = None,
    *,
    dry_run: bool = False,
    restart_pods: bool = False,
    comment: str = "",
) -> Restoration:
    namespace = workload.namespace if workload else namespace
    require_chooser(actor, namespace)
    result = Restoration(dry_run)
    for item in _manual_choices(actor, cluster, namespace, workload):
        if item.annotated and is_system_namespace(item.workload.namespace, system_namespaces()):
            item.reason = "It is in a system namespace, where the portal changes nothing."
        elif item.restarts and not restart_pods:
            item.reason = " ".join([RESTARTS, *item.workload.losses])
        elif not dry_run:
            _restore(actor, kube_for(cluster), item, comment)
        (result.skipped if item.reason else result.workloads).append(item)
    if not dry_run:
        request_pass(Actor.system(), cluster)
    return result


def _manual_choices(actor: Actor, cluster: Cluster, namespace: str, only: Workload | None) -> list[Item]:
    stored = cluster.workloads.filter(ended_at=None).select_related("cluster")
    stored = stored.filter(namespace=namespace) if namespace else stored
    rows = {row.uid: row for row in (stored.filter(pk=only.pk) if only else stored)}
    choices = Choice.objects.filter(workload__cluster=cluster).select_related("gpu_policy")
    chosen = {choice.workload_id: choice.policy for choice in choices}
    items = []
    for family in read_families(actor, cluster, namespace):
        if row := rows.get(family.workload.uid):
            try:
                annotated, restarts = [storable(name) for name in family.annotated_policies], _restarts(family)
            except ODD_OBJECT:
                annotated, restarts = [], 0
            if annotated or row.pk in chosen:
                items.append(Item(row, family, chosen.get(row.pk, ""), annotated, restarts))
    return items


def _restarts(family: Family) -> int:
    """A CronJob's template only shapes its later runs."""
    is_on_template = any(field_at(template, CHOSEN) is not None for template in family.templates)
    return len(family.pods) if is_on_template and family.workload.ref.resource not in (POD, CRON_JOB) else 0


def _restore(actor: Actor, kube: KubeClient, item: Item, comment: str) -> None:
    family, row = item.family, item.workload
    targets = [family.workload.ref] if family.top else []
    targets += [Ref.to(JOB, job) for job in family.jobs if field_at(job, CHOSEN)]
    targets += [Ref.to(POD, pod) for pod in family.pods if field_at(pod, CHOSEN)]
    may_restart = bool(item.restarts) or not family.pods
    try:
        for target in targets if item.annotated else ():
            if trial := current_trial():
                trial.snapshot_edits.append(partial(_remove_in_snapshot, target, may_restart))
            else:
                _remove_annotation(kube, target, may_restart=may_restart)
    except Unreachable as error:
        # A refusal can quote the whole pod template, and with it the environment.
        answer = f"refused with status {error.status}" if isinstance(error, ApiError) else "did not answer"
        item.reason = f"The annotation could not be removed everywhere: the cluster {answer}."
    before = {"policy": item.chosen or None, "annotation": item.annotated}
    with saving():
        if item.reason:
            summary = f"Could not restore the detected policy of {row}. {item.reason}"
        else:
            Choice.objects.filter(workload=row).delete()
            fall_back([row])
            summary = f"Restored the detected policy of {row}.{' That restarts its pods.' if item.restarts else ''}"
        outcome = Outcome.FAILED if item.reason else Outcome.DONE
        after = None if item.reason else {"policy": None, "annotation": None}
        audit.record(
            actor, "restored", subject_of(row), summary, before=before, after=after, comment=comment, outcome=outcome
        )


def _drop_annotation(manifest: Manifest, target: Ref, may_restart: bool) -> None:
    holders = [manifest]
    if target.resource == CRON_JOB:
        holders.append(manifest["spec"]["jobTemplate"])
    if may_restart or target.resource == CRON_JOB:
        holders += [pod_set.template for pod_set in ADAPTERS[target.resource].pod_sets(manifest)]
    for holder in holders:
        (field_at(holder, ("metadata", "annotations")) or {}).pop(POLICY_ANNOTATION, None)


def _remove_in_snapshot(target: Ref, may_restart: bool, snapshot: Snapshot) -> None:
    if manifest := snapshot.objects.manifest(target.uid):
        # Replicas share the parts that they have in common.
        manifest.update(deepcopy(manifest))
        _drop_annotation(manifest, target, may_restart)


def _remove_annotation(kube: KubeClient, target: Ref, *, may_restart: bool) -> None:
    def write(seen: Manifest) -> None:
        edited = deepcopy(seen)
        _drop_annotation(edited, target, may_restart)
        if patch := _merge_patch(seen, edited):
            target.patch(kube, seen, patch)

    try:
        read_and_write(kube, target, write)
    except ApiError as error:
        # A pod may go between the read and the write, as its template changes.
        if error.status != 404:
            raise


def _merge_patch(old: Manifest, new: Manifest) -> Manifest:
    """For an edit that only removes keys."""
    changed = {key: new.get(key) for key in old if old[key] != new.get(key)}
    return {key: _merge_patch(old[key], value) if isinstance(value, dict) else value for key, value in changed.items()}
