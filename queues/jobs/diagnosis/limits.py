"""What the job's queue, its namespace and the cluster allow."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from clusters.placement.capacity import Capacity, Queue
from clusters.placement.demands import Demand
from clusters.placement.limits import Excess, over_cap, over_quota
from core.wording import counted
from queues.jobs.diagnosis.causes import Cause, Code, amount, gpus_first, number


def queue_cause(name: str, queue: Queue | None) -> Cause | None:
    if queue is None:
        remedy = "Submit it to a queue that exists, or ask a platform admin to create this one."
        return Cause(Code.QUEUE_MISSING, f"Its queue {name} does not exist.", remedy)
    if queue.state in ("Closing", "Closed"):
        remedy = "Submit it to another queue, or ask a platform admin to open this one."
        return Cause(Code.QUEUE_CLOSED, f"Its queue {name} is {queue.state.lower()}, and starts nothing new.", remedy)
    if queue.state != "Open":
        remedy = "A new queue opens within seconds. If this lasts, ask a platform admin to check Volcano's controller."
        return Cause(Code.QUEUE_NOT_READY, f"Its queue {name} is not ready: Volcano has not opened it.", remedy)
    return None


def with_enforced_cap(queue: Queue, plugins: frozenset[str] | None, *, is_own: bool) -> Queue:
    """proportion enforces a queue's own cap, and capacity its ancestors' too. `plugins` is None when unknown."""
    applies = plugins is None or "capacity" in plugins or ("proportion" in plugins and is_own)
    # To Volcano, a cap of no CPU or no memory is no cap.
    caps = {key: cap for key, cap in queue.capability.items() if applies and (cap or key not in ("cpu", "memory"))}
    return replace(queue, capability=caps)


def cap_cause(demand: Demand, capacity: Capacity) -> Cause | None:
    if not (excess := worst(over_cap(demand, capacity))):
        return None
    whose = "its queue" if excess.name == demand.queue else "the parent queue"
    summary = f"It would take {whose} {excess.name} {over(excess, 'the cap')}: {usage(excess, 'in use or promised')}."
    return Cause.of_excess(Code.QUEUE_CAP, excess, summary, _remedy(excess, "cap", "queue"))


def quota_cause(demand: Demand, capacity: Capacity) -> Cause | None:
    if not (excess := worst(over_quota(demand, capacity))):
        return None
    summary = f"It would take its namespace {over(excess, 'the quota')} (ResourceQuota {excess.name}): {usage(excess)}."
    return Cause.of_excess(Code.NAMESPACE_QUOTA, excess, summary, _remedy(excess, "quota", "namespace"))


def overcommit_cause(admitted: Sequence[Demand]) -> Cause:
    """`admitted` are the jobs that Volcano has let in, and not yet placed."""
    gpus = sum(demand.gpus for demand in admitted)
    return Cause(
        Code.OVERCOMMITTED,
        "Volcano does not admit it, because the cluster is spoken for. Besides what runs, it has promised "
        f"{counted(gpus, 'GPU')} to {counted(len(admitted), 'waiting job')}.",
        "Wait for other work to end, or ask a platform admin to remove waiting jobs or raise overcommit-factor.",
        numbers={"jobs_ahead": len(admitted), "gpus_ahead": gpus},
    )


def worst(excesses: Iterable[Excess]) -> Excess | None:
    """One that waiting cannot mend, else the largest in GPUs."""
    return min(excesses, key=lambda one: (one.asked <= one.limit, gpus_first(one.resource), -one.over), default=None)


def over(excess: Excess, limit: str) -> str:
    return f"{amount(excess.resource, excess.over)} over {limit} of {number(excess.resource, excess.limit)}"


def usage(excess: Excess, held: str = "in use") -> str:
    return f"{number(excess.resource, excess.used)} {held}, and it needs {number(excess.resource, excess.asked)}"


def _remedy(excess: Excess, limit: str, place: str) -> str:
    if excess.asked > excess.limit:
        return f"It is larger than the whole {limit}. Make it smaller, or ask a platform admin to raise the {limit}."
    return f"Wait for other work in the {place} to end, stop some, or ask a platform admin to raise the {limit}."
