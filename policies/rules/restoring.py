"""Restore Detected Policy: removes manual choices. It writes to a cluster, so call it outside a transaction."""

from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from actions.passes import request_pass
from clusters.adapters import ADAPTERS
from clusters.adapters.steps.base import Ref, read_and_write
from clusters.connections.connect import kube_for
from clusters.connections.models import Cluster
from clusters.kube.client import ApiError, KubeClient
from clusters.kube.manifests import field_at
from clusters.kube.resources import CRON_JOB, JOB, POD, Manifest
from clusters.kube.writing import merge_patch, was_refused
from clusters.objects import ODD_OBJECT, storable
from clusters.workloads.marks import POLICY_ANNOTATION, is_system_namespace
from clusters.workloads.models import Workload
from clusters.workloads.services import system_namespaces
from clusters.workloads.snapshot import Snapshot
from clusters.writes.client import AuditedClient, WriteConflict
from clusters.writes.intents import Intent
from clusters.writes.models import PendingWrite
from core.accounts.actor import Actor
from core.audit import services as audit
from core.audit.models import Outcome
from core.db.trial import current_trial
from core.db.versioning import saving
from core.errors import Unreachable
from policies.rules.choices import fall_back, require_chooser, subject_of
from policies.rules.explanation import read_manifests
from policies.rules.manifests import CHOSEN, WorkloadManifests
from policies.rules.models import Choice

RESTARTS = "The annotation is on its pod template, and removing it there restarts its pods. Allow restarts to go ahead."


@dataclass
class Item:
    workload: Workload
    manifests: WorkloadManifests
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


class RemoveAnnotations(Intent, frozen=True, tag="restore-detected-policy"):
    """Removes the annotation from a workload, its Jobs and its pods, with one audit entry for them all."""

    workload_uuid: str
    targets: list[Ref]
    may_restart: bool
    before: dict[str, Any]
    summary: str
    comment: str

    def has_arrived(self, write: PendingWrite, live: Manifest | None) -> bool:
        kube = kube_for(write.cluster)
        return not any((seen := one.read(kube)) and _removal(seen, one, self.may_restart) for one in self.targets)

    def record(self, write: PendingWrite, live: Manifest | None) -> None:
        self.save(write.actor)

    def record_failure(self, write: PendingWrite, refusal: Unreachable | None) -> None:
        for row in Workload.objects.filter(uuid=self.workload_uuid):
            summary = f"Could not restore the detected policy of {row}. {_why_not_removed(refusal)}"
            self._log(write.actor, row, summary, outcome=Outcome.FAILED)

    def save(self, actor: Actor) -> None:
        for row in Workload.objects.filter(uuid=self.workload_uuid):
            Choice.objects.filter(workload=row).delete()
            fall_back([row])
            self._log(actor, row, self.summary, after={"policy": None, "annotation": None})

    def _log(self, actor: Actor, row: Workload, summary: str, **more: Any) -> None:
        audit.record(actor, "restored", subject_of(row), summary, before=self.before, comment=self.comment, **more)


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
    for manifests in read_manifests(actor, cluster, namespace):
        if row := rows.get(manifests.workload.uid):
            try:
                annotated, restarts = [storable(name) for name in manifests.annotated_policies], _restarts(manifests)
            except ODD_OBJECT:
                annotated, restarts = [], 0
            if annotated or row.pk in chosen:
                items.append(Item(row, manifests, chosen.get(row.pk, ""), annotated, restarts))
    return items


def _restarts(manifests: WorkloadManifests) -> int:
    """A CronJob's template only affects its later runs."""
    is_on_template = any(field_at(template, CHOSEN) is not None for template in manifests.templates)
    return len(manifests.pods) if is_on_template and manifests.workload.ref.resource not in (POD, CRON_JOB) else 0


def _restore(actor: Actor, kube: KubeClient, item: Item, comment: str) -> None:
    manifests, row = item.manifests, item.workload
    targets = [manifests.workload.ref] if manifests.top else []
    targets += [Ref.to(JOB, job) for job in manifests.jobs if field_at(job, CHOSEN)]
    targets += [Ref.to(POD, pod) for pod in manifests.pods if field_at(pod, CHOSEN)]
    may_restart = bool(item.restarts) or not manifests.pods
    before = {"policy": item.chosen or None, "annotation": item.annotated}
    summary = f"Restored the detected policy of {row}.{' That restarts its pods.' if item.restarts else ''}"
    intent = RemoveAnnotations(str(row.uuid), targets if item.annotated else [], may_restart, before, summary, comment)
    if trial := current_trial():
        trial.snapshot_edits += [partial(_remove_in_snapshot, target, may_restart) for target in intent.targets]
    if trial or not intent.targets:
        with saving():
            intent.save(actor)
        return
    try:
        AuditedClient(actor, row.cluster, kube).write(targets[0], intent, partial(_remove_annotations, kube, intent))
    except WriteConflict as conflict:
        item.reason = str(conflict)
    except Unreachable as error:
        item.reason = _why_not_removed(error)


def _why_not_removed(error: Unreachable | None) -> str:
    # A refusal can quote the whole pod template, and with it the environment.
    answer = f"refused with status {error.status}" if isinstance(error, ApiError) else "did not answer"
    return f"The annotation could not be removed everywhere: the cluster {answer}."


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


def _removal(seen: Manifest, target: Ref, may_restart: bool) -> Manifest:
    """The patch that removes the annotation. It is empty if there is none."""
    edited = deepcopy(seen)
    _drop_annotation(edited, target, may_restart)
    return merge_patch(seen, edited)


def _remove_annotations(kube: KubeClient, intent: RemoveAnnotations) -> None:
    def remove(target: Ref, seen: Manifest) -> None:
        if patch := _removal(seen, target, intent.may_restart):
            target.patch(kube, seen, patch)

    for target in intent.targets:
        try:
            read_and_write(kube, target, partial(remove, target))
        except Unreachable as error:
            # A pod may be deleted between the read and the write, since its template changes.
            if not was_refused(error, 404):
                raise
