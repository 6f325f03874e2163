"""Tells owners of new entries in their jobs' histories: an eviction, or a start after a long wait."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta

from django.conf import settings

from actions.notifications import messages, personal
from actions.notifications.messages import Message, address, plain
from actions.notifications.models import Topic
from actions.records import when
from clusters.connections.models import Cluster
from core.db.bulk_write import batches
from queues.jobs.history.models import HistoryEntry, JobHistory
from queues.jobs.history.timeline import Entry, Happened, Stage

LONG_WAIT = timedelta(minutes=15)
# The first pass over a cluster finds starts from long ago.
NEWS_FOR = timedelta(hours=1)


def tell_owners(cluster: Cluster, new: Iterable[tuple[JobHistory, Entry]], now: datetime) -> None:
    if not settings.EMAIL_HOST:
        return
    by_topic: dict[Topic, dict[str, list[Message]]] = defaultdict(lambda: defaultdict(list))
    for job, entry in new:
        if now - entry.at <= NEWS_FOR and (message := _message(cluster, job, entry)):
            by_topic[message.topic][job.workload_uid].append(message)
    for topic, by_uid in by_topic.items():
        _queue(cluster, topic, by_uid)


def _queue(cluster: Cluster, topic: Topic, by_uid: dict[str, list[Message]]) -> None:
    for uids in batches(list(by_uid)):
        personal.tell_owners(cluster.workloads.filter(uid__in=uids), topic, lambda workload: by_uid[workload.uid])


def _message(cluster: Cluster, job: JobHistory, entry: Entry) -> Message | None:
    # `actions.evictions` tells of the portal's own drains, for every kind of workload.
    was_evicted = entry.kind == Happened.EVICTED and entry.cause != "drain"
    waited_long = job.stage == Stage.RUNNING and (entry.waited_seconds or 0) >= LONG_WAIT.total_seconds()
    if not was_evicted and not waited_long:
        return None
    # An entry's text names no other job or queue.
    text, link = HistoryEntry(**entry._asdict()).text, address("job-history", str(job.uuid))
    if was_evicted:
        return messages.evicted(job, cluster, f"This was at {when(entry.at)}. {text}", link)
    name = plain(f"Your job {job}", 150)
    started = f"{name} started in {cluster} at {when(entry.at)}. {text}"
    return Message(Topic.STARTED, f"{name} has started", [started, f"Details: {link}"])
