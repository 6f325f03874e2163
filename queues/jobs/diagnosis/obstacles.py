"""Words the obstacles that the scheduler model finds, except those on nodes."""

from collections.abc import Sequence
from dataclasses import replace

from clusters.scheduler.state import State
from clusters.scheduler.waiting import Obstacle, Reason, Wait
from clusters.volcano.schedulers import LiveConfig, config_in_effect
from core.wording import counted
from queues.jobs.diagnosis.causes import Cause, Code, amount, number, tidy

CORRECT_POLICY = "Ask a platform admin to correct the scheduling policy."


def scheduler_causes(name: str, configs: Sequence[LiveConfig]) -> list[Cause]:
    """What is wrong with the installation. The model takes a configuration as given."""
    answering = [config for config in configs if name in config.scheduler.names]
    if not configs:
        summary = "No Volcano scheduler was found in the cluster."
        return [Cause(Code.SCHEDULER_MISSING, summary, "Ask a platform admin to check Volcano's installation.")]
    if not answering:
        summary = f"It asks for the scheduler {name}, and no Volcano scheduler has that name."
        remedy = "Submit it again with the right schedulerName, which is usually volcano."
        return [Cause(Code.SCHEDULER_MISSING, summary, remedy)]
    causes = []
    config = config_in_effect(answering, name)
    if not any(one.scheduler.ready for one in ([config] if config else answering)):
        summary = f"The scheduler {name} has no ready pod, so none of its jobs can start."
        causes.append(Cause(Code.SCHEDULER_DOWN, summary, "Ask a platform admin to look at the scheduler's pods."))
    if config and config.text is not None and config.problem:
        summary = "Volcano rejects the scheduler's configuration, and runs an earlier one or its built-in default."
        causes.append(Cause(Code.CONFIG_REJECTED, summary, CORRECT_POLICY))
    return causes


def setup_cause(obstacle: Obstacle, state: State) -> Cause | None:
    """For the obstacles that are mistakes in the job, its queue or the configuration."""
    name = obstacle.name
    match obstacle.reason:
        case Reason.NO_ACTION:
            pods = "requests resources" if name == "allocate" else "requests nothing"
            summary = f"The scheduler's configuration has no {name} action, so it places no pod that {pods}."
            return Cause(Code.NO_ALLOCATE, summary, CORRECT_POLICY)
        case Reason.NO_POD_GROUP:
            remedy = (
                "Volcano usually creates one within seconds. If the pod names a PodGroup, create it. "
                "Otherwise ask a platform admin to check Volcano's controller."
            )
            return Cause(Code.NO_POD_GROUP, "It has no PodGroup, and Volcano places no pod without one.", remedy)
        case Reason.QUEUE_MISSING:
            remedy = "Submit it to a queue that exists, or ask a platform admin to create this one."
            return Cause(Code.QUEUE_MISSING, f"Its queue {name} does not exist.", remedy)
        case Reason.QUEUE_NOT_OPEN if (queue_state := state.queues[name].state) in ("Closing", "Closed"):
            summary = f"Its queue {name} is {queue_state.lower()}, and starts nothing new."
            remedy = "Submit it to another queue, or ask a platform admin to open this one."
            return Cause(Code.QUEUE_CLOSED, summary, remedy, queue=name)
        case Reason.QUEUE_NOT_OPEN:
            remedy = (
                "A new queue opens within seconds. If this lasts, ask a platform admin to check Volcano's controller."
            )
            return Cause(Code.QUEUE_NOT_READY, f"Its queue {name} is not ready: Volcano has not opened it.", remedy)
        case Reason.QUEUE_TREE_INVALID:
            # The queue at fault may be another team's, so only the link for admins names it.
            summary = "The hierarchy of queues is invalid, so Volcano's capacity plugin starts no job."
            remedy = "Ask a platform admin to check that jobs are only in leaf queues, and children fit their parents."
            return Cause(Code.QUEUE_TREE_INVALID, summary, remedy, queue=name)
        case Reason.PRIORITY_CLASS_MISSING:
            summary = f"Its PriorityClass {name} does not exist, so Kubernetes refuses to create its pods."
            remedy = "Correct priorityClassName and submit it again, or ask a platform admin to create the class."
            return Cause(Code.PRIORITY_CLASS_MISSING, summary, remedy)
        case Reason.TOO_FEW_PODS:
            numbers = {"pods": obstacle.used, "min_members": obstacle.asked}
            summary = f"It has {counted(int(obstacle.used), 'pod')}, and needs {int(obstacle.asked)} to start."
            remedy = "Its controller may still be creating them. If this lasts, lower its minimum or add replicas."
            return Cause(Code.TOO_FEW_PODS, summary, remedy, numbers=numbers)
    return None


def limit_cause(obstacle: Obstacle, wait: Wait, state: State, *, has_leftovers: bool) -> Cause | None:
    """For a cap, a quota or a share. `has_leftovers` is true if PodGroups of stopped workloads reserve part of it."""
    name, queue = obstacle.name, obstacle.name
    match obstacle.reason:
        case Reason.QUEUE_CAP:
            code, whose = Code.QUEUE_CAP, "its queue" if name == wait.gang.queue else "the parent queue"
            summary = f"It would take {whose} {name} {_over(obstacle, 'the cap')}: {_usage(obstacle, ' or reserved')}."
            remedy = _wait_or_raise(obstacle, "cap", "queue")
        case Reason.NAMESPACE_QUOTA:
            # A gang that is larger than the quota never starts, although some of its pods were created.
            own = sum(pod.ask.requests.get(obstacle.resource, 0) for pod in wait.gang.members if pod.uid)
            own = 0 if wait.has_minimum else min(own, obstacle.used)
            obstacle = replace(obstacle, used=obstacle.used - own, asked=obstacle.asked + own)
            code, queue, over = Code.NAMESPACE_QUOTA, "", _over(obstacle, "the quota")
            summary = f"It would take its namespace {over} (ResourceQuota {name}): {_usage(obstacle)}."
            remedy = _wait_or_raise(obstacle, "quota", "namespace")
        case Reason.GUARANTEES | Reason.QUEUE_SHARE:
            why, remedy = _why_this_share(obstacle, wait, state)
            code = Code.QUEUE_SHARE
            summary = f"It would take its queue {name} {_over(obstacle, 'its share')}: {_usage(obstacle)}. {why}"
        case _:
            return None
    if has_leftovers:
        summary += " PodGroups of stopped workloads reserve part of it."
        remedy += " Deleting a stopped workload frees what its PodGroup reserves."
    numbers = {"limit": obstacle.limit, "used": obstacle.used, "asked": obstacle.asked, "over": _excess(obstacle)}
    return Cause(code, summary, remedy, obstacle.resource, {key: tidy(one) for key, one in numbers.items()}, queue)


def overcommit_cause(jobs: int, gpus: float) -> Cause:
    """`jobs` are admitted and have not started. They reserve `gpus`."""
    summary = (
        "Volcano does not admit it, because the cluster is overcommitted. Besides what runs, "
        f"{counted(jobs, 'admitted job')} that {'has' if jobs == 1 else 'have'} not started "
        f"{'reserves' if jobs == 1 else 'reserve'} {counted(int(gpus), 'GPU')}."
        if jobs
        else "Volcano does not admit it, because it and what runs would be more than the cluster has."
    )
    remedy = "Wait for other work to end, or ask a platform admin to remove waiting jobs or raise overcommit-factor."
    return Cause(Code.OVERCOMMITTED, summary, remedy, numbers={"jobs_ahead": jobs, "gpus_ahead": tidy(gpus)})


def _why_this_share(obstacle: Obstacle, wait: Wait, state: State) -> tuple[str, str]:
    """The reason, and the remedy."""
    if obstacle.reason == Reason.GUARANTEES:
        remedy = "Make it smaller, or ask a platform admin to lower the other queues' guarantees."
        return "Other queues are guaranteed the rest.", remedy
    if wait.blocked_by:
        why = (
            "It and waiting jobs in other queues block each other: what each requests keeps the others' shares "
            "too small, even on an empty cluster."
        )
        remedy = (
            "Waiting will not help. Abort one of these jobs until the other has started, or ask a platform admin "
            "to raise this queue's weight or guarantee."
        )
        return why, remedy
    weight = state.queues[obstacle.name].weight
    why = f"The share follows from the queue's weight of {weight}, and grows when other queues ask for less."
    return why, "Wait for other work to end, or ask a platform admin to raise the queue's weight."


def _excess(obstacle: Obstacle) -> float:
    return round(obstacle.used + obstacle.asked - obstacle.limit, 6)


def _over(obstacle: Obstacle, limit: str) -> str:
    resource = obstacle.resource
    return f"{amount(resource, _excess(obstacle))} over {limit} of {number(resource, obstacle.limit)}"


def _usage(obstacle: Obstacle, also: str = "") -> str:
    resource = obstacle.resource
    return f"{number(resource, obstacle.used)} in use{also}, and it needs {number(resource, obstacle.asked)}"


def _wait_or_raise(obstacle: Obstacle, limit: str, place: str) -> str:
    if obstacle.asked > obstacle.limit:
        return f"It is larger than the whole {limit}. Make it smaller, or ask a platform admin to raise the {limit}."
    return f"Wait for other work in the {place} to end, stop some, or ask a platform admin to raise the {limit}."
