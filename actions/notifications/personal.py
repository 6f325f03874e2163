"""Queues personal mail. Each is about one workspace, and is sent only while its reader is still in that workspace."""

from collections import Counter
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import NamedTuple

from django.db.models import OuterRef, QuerySet, Subquery
from django.utils import timezone

from actions import audience
from actions.notifications.messages import Message
from actions.notifications.models import Delivery, Topic
from clusters.workloads.models import Workload
from core.accounts.models import Namespace
from core.db.bulk_write import insert

# For each person and topic. One sweep of jobs can start, or be evicted, hundreds of times.
MOST_PER_HOUR = 5
LAST_FOR_NOW = f"You get at most {MOST_PER_HOUR} mails of this kind in an hour. The portal shows any others."


class Reader(NamedTuple):
    user_id: int
    workspace_id: int | None


def owners(workloads: QuerySet[Workload], topic: Topic) -> dict[Workload, Reader]:
    """Return the owner of each workload whose owner gets this topic."""
    workspace = Namespace.objects.filter(name=OuterRef("namespace")).values("workspace")
    rows = audience.with_subscriber(workloads, topic).annotate(workspace_id=Subquery(workspace))
    return {row: Reader(vars(row)["owner_user_id"], row.workspace_id) for row in rows.select_related("cluster")}


def delivery_to(reader: Reader, message: Message) -> Delivery:
    return Delivery(**reader._asdict(), **message.fields)


def tell_owners(
    workloads: QuerySet[Workload], topic: Topic, messages_about: Callable[[Workload], Iterable[Message]]
) -> list[Workload]:
    """Queue mail up to the hourly limit, and return the workloads whose owners get this topic."""
    if not (readers := owners(workloads, topic)):
        return []
    recent = Delivery.objects.filter(channel=None, topic=topic, created_at__gt=timezone.now() - timedelta(hours=1))
    counts, deliveries = Counter(recent.values_list("user", flat=True)), []
    for workload, reader in readers.items():
        for message in messages_about(workload):
            counts[reader.user_id] += 1
            if counts[reader.user_id] == MOST_PER_HOUR:
                message = message._replace(paragraphs=[*message.paragraphs, LAST_FOR_NOW])
            if counts[reader.user_id] <= MOST_PER_HOUR:
                deliveries.append(delivery_to(reader, message))
    insert(deliveries)
    return list(readers)


def tell(reader: Reader, message: Message) -> None:
    if audience.subscribers_in(reader.workspace_id, message.topic).filter(pk=reader.user_id).exists():
        delivery_to(reader, message).save()


def may_be_sent(delivery: Delivery) -> bool:
    """Its reader may have left the workspace, been deactivated or turned the topic off since it was queued."""
    assert delivery.user_id
    if delivery.topic == Topic.TEST:
        return audience.subscribers(delivery.topic).filter(pk=delivery.user_id).exists()
    return audience.subscribers_in(delivery.workspace_id, delivery.topic).filter(pk=delivery.user_id).exists()
