"""Plans a stop, a hold or a cancellation that a person asks for. Use and exemptions play no part. Pure."""

from collections.abc import Collection
from dataclasses import replace

from clusters.adapters import ADAPTERS
from clusters.adapters.base import Stop
from clusters.adapters.steps.stops import Delete
from clusters.workloads.marks import BEING_DELETED, SYSTEM_NAMESPACE
from clusters.workloads.snapshot import Status, Workload
from core.errors import Conflict

DELETES_THE_JOB = "The job is deleted, with its pods, their logs and everything else that it owns."


class WouldLose(Conflict):
    def __init__(self, losses: list[str]) -> None:
        super().__init__(f"A stop would lose something that was not accepted. {' '.join(losses)}")
        self.losses = losses


def is_job(api_version: str, kind: str) -> bool:
    return any(one.is_job for key, one in ADAPTERS.items() if (key.api_version, key.kind) == (api_version, kind))


def why_not(verb: str, *, namespace: str, status: str, obstacle: str, irreversible_because: str, is_job: bool) -> str:
    """Return why this cannot be done to a workload. The pages ask about its row, and `plan` about the live object."""
    if status == Status.ENDED:
        return "It has finished or been deleted."
    if verb == "cancel":
        if obstacle in (BEING_DELETED, SYSTEM_NAMESPACE.format(namespace)):
            return obstacle
        return "" if is_job else "Only a job can be cancelled. Stop it instead."
    if obstacle or verb == "stop":
        return obstacle
    if status != Status.WAITING:
        return "It has started, so it cannot be held. Stop it instead."
    return irreversible_because and f"It could not be released again. {irreversible_because} Stop it instead."


def plan(verb: str, workload: Workload, accepted: Collection[str] | None) -> Stop:
    """Raise Conflict unless it can be done, and loses only what is `accepted`. None accepts every loss."""
    ref, stop = workload.ref, workload.stop
    if why := why_not(
        verb,
        namespace=ref.namespace,
        status=workload.status,
        obstacle=workload.stop_obstacle,
        irreversible_because=stop.irreversible_because,
        # A job that could not be read has no fingerprint.
        is_job=bool(workload.fingerprint) and is_job(ref.resource.api_version, ref.resource.kind),
    ):
        raise Conflict(why)
    if verb == "cancel":
        return replace(stop, steps=(Delete(ref),), irreversible_because=DELETES_THE_JOB)
    if not stop.steps:
        raise Conflict("It is being stopped already.")
    losses = all_losses(stop.irreversible_because, stop.loss.parts)
    if accepted is not None and not set(losses) <= set(accepted):
        raise WouldLose(losses)
    return stop


def all_losses(irreversible_because: str, losses: Collection[str]) -> list[str]:
    """Return what a person must accept before a stop."""
    return [*([f"It cannot be resumed. {irreversible_because}"] if irreversible_because else []), *losses]
