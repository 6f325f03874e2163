"""Finds the scheduler that a policy's namespace selects, and the other namespaces that it serves."""

from collections import defaultdict
from dataclasses import dataclass

import msgspec

from clusters.kube.client import KubeClient
from clusters.kube.resources import POD, VOLCANO_JOB
from clusters.volcano.schedulers import STOCK_NAME, STOCK_NAMESPACE, Scheduler, find_schedulers
from core.accounts.models import Namespace
from core.errors import Conflict
from core.wording import some_of
from policies.scheduling.models import Target
from policies.scheduling.volcano import VERSIONS

# The namespace, name and key of a ConfigMap.
Place = tuple[str, str, str]


@dataclass(frozen=True)
class Selection:
    scheduler: Scheduler
    other_namespaces: list[str]
    # Why enabling needs confirmation. Empty if it does not.
    question: str


class _Metadata(msgspec.Struct):
    namespace: str


class _Spec(msgspec.Struct, rename="camel"):
    scheduler_name: str = ""


class _Scheduled(msgspec.Struct):
    metadata: _Metadata
    spec: _Spec = msgspec.field(default_factory=_Spec)


def choose(kube: KubeClient, namespace: str) -> Selection:
    schedulers = find_schedulers(kube)
    if not schedulers:
        raise Conflict("No Volcano scheduler was found in this cluster, so the policy can be saved but not enabled.")
    asked_for = _scheduler_names_by_namespace(kube)
    installed = [one for one in schedulers if one.namespace == namespace]
    scheduler = _only(installed or _serving(schedulers, asked_for[namespace]), namespace)
    others = sorted(name for name, names in asked_for.items() if name != namespace and names & set(scheduler.names))
    if installed:
        return Selection(scheduler, others, _why_confirm(scheduler, schedulers))
    affected = f"That includes the work in {some_of(others)}." if others else "No other namespace has work for it now."
    question = (
        f"No scheduler is installed in {namespace}, so this configures {scheduler}, "
        f"which has one configuration for every namespace that it serves. {affected}"
    )
    return Selection(scheduler, others, question)


def likeliest(schedulers: list[Scheduler], namespace: str = "") -> Scheduler | None:
    """Return the scheduler that a new policy starts from. One in a workspace counts only if `namespace` is its own."""
    likely = [one for one in schedulers if one.namespace == namespace] or outside_workspaces(schedulers)
    return min(likely, key=lambda one: STOCK_NAME not in one.names, default=None)


def defaults(scheduler: Scheduler | None) -> tuple[str, str]:
    """The template and the namespace that a new policy starts with."""
    if scheduler is None:
        return VERSIONS[-1], STOCK_NAMESPACE
    return template_for(scheduler) or VERSIONS[0 if scheduler.version else -1], scheduler.namespace


def template_for(scheduler: Scheduler) -> str:
    """Return the newest template that is no newer than the scheduler. Empty if its image has no known version."""
    running = scheduler.version or ()
    return next((one for one in reversed(VERSIONS) if tuple(map(int, one.split("."))) <= running), "")


def reader_of(kube: KubeClient, target: Target) -> Scheduler | None:
    place = (target.namespace, target.config_map, target.key)
    return next((one for one in find_schedulers(kube) if place_of(one) == place), None)


def place_of(scheduler: Scheduler) -> Place:
    return scheduler.namespace, scheduler.config_map, scheduler.config_key


def _serving(schedulers: list[Scheduler], asked_for: set[str]) -> list[Scheduler]:
    trusted = outside_workspaces(schedulers)
    if not trusted:
        raise Conflict(
            f"Every scheduler found is in a workspace's namespace: {some_of([str(one) for one in schedulers])}. "
            "To configure one of them, set the policy's namespace to the one that it is installed in."
        )
    for names in (asked_for, {STOCK_NAME}):
        if serving := [one for one in trusted if names & set(one.names) and not _is_shadowed(one, trusted)]:
            return serving
    return trusted


def _is_shadowed(scheduler: Scheduler, schedulers: list[Scheduler]) -> bool:
    return any(rival.namespace == STOCK_NAMESPACE for rival in _rivals(scheduler, schedulers))


def _rivals(scheduler: Scheduler, schedulers: list[Scheduler]) -> list[Scheduler]:
    return [one for one in schedulers if one.namespace != scheduler.namespace and {*one.names} & {*scheduler.names}]


def _only(candidates: list[Scheduler], namespace: str) -> Scheduler:
    if len({place_of(one) for one in candidates}) > 1:
        raise Conflict(
            f"{namespace} could mean any of these schedulers: {some_of([str(one) for one in candidates])}. "
            "Set the policy's namespace to one in which a single scheduler is installed."
        )
    return candidates[0]


def _why_confirm(scheduler: Scheduler, schedulers: list[Scheduler]) -> str:
    if scheduler.namespace == STOCK_NAMESPACE:
        return ""
    if not outside_workspaces([scheduler]):
        doubt = f"{scheduler} is in a workspace's namespace, where its members may have made it."
    elif rivals := _rivals(scheduler, schedulers):
        doubt = f"{scheduler} answers to the same name as {some_of([str(one) for one in rivals])}."
    else:
        return ""
    return f"{doubt} Make sure that it is the scheduler that you mean."


def _scheduler_names_by_namespace(kube: KubeClient) -> defaultdict[str, set[str]]:
    names: defaultdict[str, set[str]] = defaultdict(set)
    # A Volcano Job that waits to be admitted has no pods yet.
    for resource, usual in ((POD, "default-scheduler"), (VOLCANO_JOB, STOCK_NAME)):
        for item in kube.list(resource, shape=_Scheduled):
            names[item.metadata.namespace].add(item.spec.scheduler_name or usual)
    return names


def outside_workspaces(schedulers: list[Scheduler]) -> list[Scheduler]:
    """Anyone who may create a Deployment can label it as Volcano's scheduler."""
    tenants = set(Namespace.objects.exclude(name=STOCK_NAMESPACE).values_list("name", flat=True))
    return [one for one in schedulers if one.namespace not in tenants]
