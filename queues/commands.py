"""Commands that open or close a queue. Volcano deletes one and then acts, so only the queue tells the outcome."""

from contextlib import suppress
from datetime import datetime, timedelta

from django.utils import timezone

from clusters.adapters.steps.base import Ref
from clusters.connections.connect import kube_for
from clusters.kube.client import ApiError, KubeClient
from clusters.kube.resources import EVENT, QUEUE, VOLCANO_COMMAND, Manifest
from clusters.writes.client import AuditedClient
from clusters.writes.intents import Intent
from clusters.writes.models import PendingWrite
from core.accounts.actor import Actor
from core.audit import services as audit
from core.audit.models import Outcome
from core.db.versioning import saving
from queues import store
from queues.intents import stored_queue
from queues.jobs.listing import text
from queues.models import CLOSED_STATES, Queue, QueueState

# A queue has no namespace, but a Command needs one. The queue's Events are there too.
NAMESPACE = "default"
GOALS = {"open": (QueueState.OPEN,), "close": CLOSED_STATES}
# Volcano's controller gives up after about three minutes of retries.
TIMEOUT = timedelta(minutes=5)


class SendCommand(Intent, frozen=True, tag="queue-command"):
    verb: str
    earlier_warnings: list[str]

    def has_arrived(self, write: PendingWrite, live: Manifest | None) -> bool:
        if live and store.state_of(live) in GOALS[self.verb]:
            return True
        return kube_for(write.cluster).get(VOLCANO_COMMAND, _name(write.target), NAMESPACE) is not None

    def record(self, write: PendingWrite, live: Manifest | None) -> None:
        queue, verb, sent_at = stored_queue(write), self.verb, write.created_at.isoformat()
        queue.command = {"verb": verb, "sent_at": sent_at, "earlier_warnings": self.earlier_warnings}
        queue.save(update_fields=["command"])
        summary = f"Asked Volcano to {verb} the queue {queue}, which was {queue.get_state_display().lower()}."
        audit.record(write.actor, f"{verb}-requested", store.subject(queue), summary, outcome=Outcome.REQUESTED)


def send(actor: Actor, kube: KubeClient, queue: Queue, verb: str) -> None:
    intent = SendCommand(verb, list(_warnings(kube, queue, verb)))
    command = {
        "metadata": {"name": _name(queue), "namespace": NAMESPACE},
        "action": _action(verb),
        "target": {"apiVersion": QUEUE.api_version, "kind": QUEUE.kind, "name": queue.name, "uid": queue.uid},
    }
    client = AuditedClient(actor, queue.cluster, kube)
    client.write(Ref(QUEUE, "", queue.name, queue.uid), intent, lambda: kube.create(VOLCANO_COMMAND, command))


def recall(kube: KubeClient, queue: Queue) -> None:
    """Delete a waiting Command. Otherwise it would act later, on whichever queue then has the name."""
    kube.delete(VOLCANO_COMMAND, _name(queue), NAMESPACE)
    _finish(queue, "" if _is_done(queue) else "The request was withdrawn.")


def settle(kube: KubeClient, queue: Queue) -> str:
    """Log the outcome of its Command once that is known. Returns why it failed, if it has."""
    if not queue.command:
        return ""
    if _is_done(queue):
        return _finish(queue, "")
    for version, message in _warnings(kube, queue, queue.command["verb"]).items():
        if version not in queue.command["earlier_warnings"]:
            return _finish(queue, f"It answered: {message}")
    if timezone.now() - datetime.fromisoformat(queue.command["sent_at"]) < TIMEOUT:
        return ""
    kube.delete(VOLCANO_COMMAND, _name(queue), NAMESPACE)
    return _finish(queue, "It gave no reason. Check that its controller is running.")


def _is_done(queue: Queue) -> bool:
    return bool(queue.command) and queue.state in GOALS[queue.command["verb"]]


@saving()
def _finish(queue: Queue, why_not: str) -> str:
    if not queue.command:
        return ""
    verb, subject = queue.command["verb"], store.subject(queue)
    failure = why_not and f"Volcano did not {verb} the queue {queue}. {why_not}"
    # A pass and a request may both get here.
    if Queue.objects.filter(pk=queue.pk, command__sent_at=queue.command["sent_at"]).update(command={}):
        if failure:
            audit.record(Actor.system(), f"{verb}-failed", subject, failure, outcome=Outcome.FAILED)
        else:
            done = "opened" if verb == "open" else "closed"
            audit.record(Actor.system(), done, subject, f"Volcano {done} the queue {queue}.")
    queue.command = {}
    return failure


def _warnings(kube: KubeClient, queue: Queue, verb: str) -> dict[str, str]:
    """The controller's messages about failures, by the resource version of their Events."""
    # Without the right to list Events, a refusal shows as a timeout.
    with suppress(ApiError):
        return {
            event["metadata"]["resourceVersion"]: text(event.get("message"), 1000)
            for event in kube.list(EVENT, NAMESPACE, fieldSelector=f"involvedObject.kind=Queue,reason={_action(verb)}")
            if event.get("type") == "Warning" and event["involvedObject"].get("uid") == queue.uid
        }
    return {}


def _action(verb: str) -> str:
    return f"{verb.title()}Queue"


def _name(queue: Queue | Ref) -> str:
    return f"gpuportal-queue-{queue.uid}"
