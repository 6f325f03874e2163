"""What still needs a queue, and so would be stranded if the queue were deleted or became a parent."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property

from actions.admission.subject import Classes, subject_of
from clusters.adapters import ADAPTERS
from clusters.adapters.base import QUEUE_ANNOTATION
from clusters.kube.client import KubeClient
from clusters.kube.manifests import controller_uid, field_at, key_of
from clusters.kube.permissions import is_installed
from clusters.kube.resources import NAMESPACE, POD_GROUP, VOLCANO_CRON_JOB, VOLCANO_JOB
from clusters.objects import ODD_OBJECT, Objects, queue_of
from clusters.workloads.observe import read_objects
from core.errors import Unreachable
from queues.jobs.listing import unfinished_in


class QueueUsers:
    """Asks the cluster once, when it is first needed."""

    def __init__(self, kube: KubeClient) -> None:
        self._kube = kube

    def read(self) -> None:
        """Ask now, such as before a transaction. A failure is raised only when the answer is needed."""
        _ = self._objects

    def of(self, queues: Collection[str]) -> list[str]:
        """Their jobs, work that names one but has no pods at present, and namespaces whose default queue is one."""
        objects, kinds = self._objects, (*ADAPTERS, POD_GROUP, VOLCANO_CRON_JOB, NAMESPACE)
        if unread := [why for kind, why in objects.unread.items() if kind in kinds]:
            raise Unreachable(f"The portal cannot tell what uses the queue. {unread[0]}")
        jobs = (job for name in queues for job in unfinished_in(name, objects[VOLCANO_JOB], objects[POD_GROUP]))
        return sorted({*jobs, *(user for user, queue in _named_queues(objects) if queue in queues)})

    @cached_property
    def _objects(self) -> Objects:
        objects = read_objects(self._kube)
        found, unread = {kind: objects[kind] for kind in (*ADAPTERS, POD_GROUP, NAMESPACE)}, dict(objects.unread)
        try:
            found[VOLCANO_CRON_JOB] = self._kube.list(VOLCANO_CRON_JOB)
        except Unreachable as error:
            # RBAC refuses before it is known whether the kind exists.
            if is_installed(self._kube, VOLCANO_CRON_JOB):
                unread[VOLCANO_CRON_JOB] = f"Volcano's CronJobs could not be listed. {error}"
        return Objects(found, unread)


def _named_queues(objects: Objects) -> Iterator[tuple[str, str]]:
    for kind, adapter in ADAPTERS.items():
        for manifest in objects[kind]:
            with suppress(*ODD_OBJECT):
                if controller_uid(manifest) not in objects.by_uid and not adapter.is_finished(manifest):
                    queues = subject_of(kind, manifest, "", "", Classes()).queues
                    yield from (("/".join(key_of(manifest)), queue) for queue in queues)
    for cron_job in objects[VOLCANO_CRON_JOB]:
        yield "/".join(key_of(cron_job)), queue_of(field_at(cron_job, ("spec", "jobTemplate")) or {})
    for namespace in objects[NAMESPACE]:
        yield f"the namespace {namespace['metadata']['name']}", field_at(namespace, QUEUE_ANNOTATION)
