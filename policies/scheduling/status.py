"""Reads the status of an enabled policy from the cluster. Nothing is saved."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from urllib.parse import quote

from django.db.models import TextChoices
from django.utils import timezone

from clusters.connections.connect import kube_for
from clusters.kube.client import KubeClient
from clusters.kube.resources import POD, Manifest
from clusters.volcano.scheduler_config import read_config
from clusters.volcano.schedulers import Scheduler
from core.accounts.actor import Actor, require
from core.accounts.visibility import text_for
from core.errors import Unreachable
from core.ui.line_diff import Diff, compare
from policies.scheduling import config_map, scheduler_log, schedulers
from policies.scheduling.applying import LEAVE, SUB_PATH, fingerprint_of
from policies.scheduling.models import Load, SchedulingPolicy, Target

# A later restart is blamed on the write only while the scheduler stays down.
BLAMED_FOR = timedelta(minutes=15)
# How long after a write the log is searched, and a restart that is over is shown.
FOLLOWED_FOR = timedelta(hours=1)
MAX_LOG_BYTES = 8 * 1024 * 1024
MOST_LOGS_READ = 3
DELAY = "A change can take about two minutes to reach the scheduler."


class Standing(TextChoices):
    DISABLED = "disabled"
    WRITING = "writing", "Being written"
    WRITTEN = "written"
    DRIFTED = "drifted", "Changed outside the portal"
    MISSING = "missing", "Scheduler missing"


@dataclass(frozen=True)
class Status:
    state: Standing
    detail: str
    checked_at: datetime
    config_map: str = ""
    scheduler: Scheduler | None = None
    written_at: datetime | None = None
    load: Load = Load.NOT_CONFIRMED
    load_detail: str = ""
    restart: str = ""
    roll_back_to: int | None = None
    drift: Diff | None = None
    fingerprint: str = ""


def status_of(actor: Actor, policy: SchedulingPolicy) -> Status:
    require(actor.reads_everything, "Only platform roles may see a scheduler's status.")
    target = config_map.target_of(policy)
    if target is None:
        return Status(Standing.DISABLED, "This policy is not in effect.", timezone.now())
    return inspect(target, actor)


def inspect(target: Target, reader: Actor | None = None) -> Status:
    now, place = timezone.now(), str(target)
    if config_map.pending_for(target).exists() or target.policy is None or target.written_at is None:
        detail = "A write is under way. If it was interrupted, the portal completes or drops it within a few minutes."
        return Status(Standing.WRITING, detail, now, place)
    kube = kube_for(target.cluster)
    live, scheduler = config_map.read(target), schedulers.reader_of(kube, target)
    if not live.resource_version:
        return Status(Standing.MISSING, f"The ConfigMap {target} no longer exists. {LEAVE}", now, place)
    if live.text != target.written:
        detail = f"The ConfigMap {target} was changed outside the portal, by hand or by Helm."
        texts = (text_for(reader, text) if reader else text for text in (target.written, live.text))
        drift, seen = compare(*texts), fingerprint_of(target, live.text)
        return Status(Standing.DRIFTED, detail, now, place, scheduler, target.written_at, drift=drift, fingerprint=seen)
    if scheduler is None:
        detail = f"No scheduler reads the ConfigMap {target} any more, so this policy has no effect."
        return Status(Standing.MISSING, detail, now, place)

    try:
        pods = kube.list(POD, scheduler.namespace, labelSelector=scheduler.pod_selector)
    except Unreachable as error:
        pods, load = [], (Load.NOT_CONFIRMED, f"The scheduler's pods could not be listed. {error}")
    else:
        load = _load(kube, target, target.written_at, scheduler, pods)
    restart = restart_after(target.written_at, scheduler.container, pods, now)
    earlier = target.policy.versions.exclude(config=target.policy.config).first() if restart else None
    return Status(
        Standing.WRITTEN,
        f"The ConfigMap {target} holds this version.",
        now,
        place,
        scheduler,
        target.written_at,
        *load,
        restart=restart,
        roll_back_to=earlier.version if earlier else None,
    )


def restart_after(written_at: datetime, container: str, pods: list[Manifest], now: datetime) -> str:
    for pod in pods:
        for status in pod.get("status", {}).get("containerStatuses") or []:
            state = status.get("state", {})
            ended = state.get("terminated") or status.get("lastState", {}).get("terminated") or {}
            if status["name"] != container or not ended.get("finishedAt"):
                continue
            # Kubernetes gives whole seconds.
            after = datetime.fromisoformat(ended["finishedAt"]) - written_at.replace(microsecond=0)
            is_recent = after <= BLAMED_FOR and now - written_at <= FOLLOWED_FOR
            if after >= timedelta() and (is_recent or "running" not in state):
                return (
                    f"The scheduler's pod {pod['metadata']['name']} has restarted since this was written, with exit "
                    f"code {ended.get('exitCode')}. It {'is running again' if 'running' in state else 'is still down'}."
                )
    return ""


def _load(
    kube: KubeClient, target: Target, written_at: datetime, scheduler: Scheduler, pods: list[Manifest]
) -> tuple[Load, str]:
    # Logs are rotated, so a result that a worker saw is kept.
    if target.load == Load.LOADED:
        return Load.LOADED, target.load_detail
    written = read_config(scheduler, target.written or "")
    verdicts, why = {}, "Its log shows no load since the write." if pods else "The scheduler has no pod."
    if timezone.now() - written_at > FOLLOWED_FOR:
        pods, why = [], "No load was seen in its log after the write."
    # With several replicas, only the leader loads the file.
    for pod in pods[:MOST_LOGS_READ]:
        path = f"/api/v1/namespaces/{quote(scheduler.namespace)}/pods/{quote(pod['metadata']['name'])}/log"
        query = {"container": scheduler.container, "sinceTime": f"{written_at:%Y-%m-%dT%H:%M:%SZ}"}
        try:
            log = kube.request("GET", path, query=query | {"limitBytes": MAX_LOG_BYTES})
        except Unreachable as error:
            why = f"Its log could not be read. {str(error).rstrip('.')}."
            continue
        if len(log) >= MAX_LOG_BYTES:
            why = f"The first {MAX_LOG_BYTES // 2**20} MiB of its log since the write show no load."
        if verdict := scheduler_log.judge(log.decode(errors="replace"), written):
            verdicts[verdict[0]] = verdict[1]
    if target.load == Load.REJECTED and Load.LOADED not in verdicts:
        verdicts.setdefault(Load.REJECTED, target.load_detail)
    for load in (Load.REJECTED, Load.LOADED):
        if load in verdicts:
            return load, verdicts[load]
    why = verdicts.get(Load.NOT_CONFIRMED, why)
    return Load.NOT_CONFIRMED, f"{why} {SUB_PATH if scheduler.mounts_sub_path else DELAY}"
