"""Volcano's Queue manifests. What only the portal knows about a queue travels in annotations."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

from clusters.connections.connect import kube_for
from clusters.connections.models import Cluster
from clusters.kube.client import TIMEOUT_SECONDS
from clusters.kube.manifests import parse_quantity
from clusters.kube.resources import QUEUE
from core.accounts.actor import Actor
from core.errors import Conflict, Unreachable
from portal.as_code.kinds import base
from portal.as_code.kinds.base import Context, Data, Key, Kind, Step, Wanted
from queues import services, sync
from queues.api import QueueSerializer
from queues.drafts import changes_spec, draft
from queues.installation import Installation, read_installation
from queues.models import Queue
from queues.spec import AMOUNT_FIELDS, DEFAULT, ROOT, SPEC_FIELDS, Spec
from queues.users import QueueUsers

PREFIX = "gpuportal/"
ANNOTATIONS = ("cluster", "alias", "recyclable", "workspaces")
# Volcano has these too, and the portal leaves them as they are.
UNMANAGED = ("affinity", "dequeueStrategy", "extendClusters", "type")


class Queues(Kind):
    name = QUEUE.kind
    api_version = QUEUE.api_version

    def stored(self) -> dict[Key, Data]:
        rows = Queue.objects.exclude(name=ROOT).select_related("cluster").prefetch_related("workspaces")
        return base.by_name((Key(self.name, row.name, row.cluster.name), self._document(row)) for row in rows)

    def identify(self, context: Context, document: Data) -> Key:
        base.refuse_unknown(document, ("apiVersion", "kind", "metadata", "spec", "status"))
        name = base.name_in(base.mapping(document, "metadata"))
        return Key(self.name, name, context.cluster_named(_annotations(document).get("cluster")).name)

    def read(self, context: Context, key: Key, document: Data) -> Data:
        spec, own = base.mapping(document, "spec"), _annotations(document)
        base.refuse_unknown(spec, (*SPEC_FIELDS, *UNMANAGED))
        left_out = [f"spec.{field}" for field in UNMANAGED if spec.get(field)]
        if left_out := left_out + (["metadata.labels"] if document["metadata"].get("labels") else []):
            context.warn(key, [f"The portal does not manage {', '.join(left_out)}, so that is not applied."])
        given = {field: spec[field] for field in SPEC_FIELDS if spec.get(field) is not None}
        given |= {field: own[field] for field in ("alias", "recyclable", "workspaces") if field in own}
        if isinstance(given.get("workspaces"), str):
            given["workspaces"] = given["workspaces"].replace(",", " ").split()
        # An annotation that is left out keeps its value, so a plain manifest never opens a queue to everyone.
        return Spec().as_dict() | base.parse(QueueSerializer, given, (*SPEC_FIELDS, *ANNOTATIONS[1:]))

    def prunable(self, stored: Iterable[Key], wanted: Collection[Key]) -> list[Key]:
        clusters = {key.within for key in wanted}
        return [key for key in super().prunable(stored, wanted) if key.within in clusters and key.name != DEFAULT]

    def refresh(self, keys: Collection[Key]) -> None:
        for cluster in Cluster.objects.filter(name__in={key.within for key in keys}):
            sync.sync([cluster], TIMEOUT_SECONDS)
            if error := sync.source_of(cluster).error:
                raise Unreachable(f"The queues of {cluster} cannot be read, so nothing was changed. {error}")

    def steps(self, context: Context, wanted: list[Wanted], unwanted: list[Key]) -> Iterator[Step]:
        seen = {cluster.name: _Seen(cluster) for cluster in Cluster.objects.all()}
        for one in wanted:
            key, queue = one.key, _find(one.key)
            if key.name == ROOT:
                continue
            fields = _as_stored(one.fields, queue.spec) if queue else one.fields
            if queue and queue.recyclable and fields.get("recyclable") is False:
                # Save this with the strategies that it overrides, even if a write to the cluster then fails.
                yield Step(key, partial(_spare, context.actor, key))
                queue.recyclable = False
            if queue is None or changes_spec(queue, fields) or _changes_own(queue, fields):
                live = seen[key.within].read()
                yield Step(
                    key, partial(_save, context.actor, live.cluster, key, fields), partial(_rehearse, live, key, fields)
                )
        for key in unwanted:
            yield Step(
                key, partial(_delete, context.actor, key), partial(_rehearse_delete, seen[key.within].read(), key)
            )

    def _document(self, queue: Queue) -> Data:
        own = (queue.cluster.name, queue.alias, str(queue.recyclable).lower(), ", ".join(_workspaces(queue)))
        annotations = {PREFIX + name: value for name, value in zip(ANNOTATIONS, own, strict=True)}
        spec = {"weight": queue.spec.weight, "reclaimable": queue.spec.reclaimable} | queue.spec.patch_from(Spec())
        _, document = self.entry(queue.name, {field: base.with_sorted_keys(value) for field, value in spec.items()})
        return document | {"metadata": {"name": queue.name, "annotations": annotations}}


@dataclass
class _Seen:
    """Holds what the services' checks need from a cluster. It is read once, before the rehearsal's transaction."""

    cluster: Cluster

    @cached_property
    def answers(self) -> tuple[Installation, QueueUsers]:
        kube = kube_for(self.cluster)
        users = QueueUsers(kube)
        users.read()
        return read_installation(kube), users

    def read(self) -> "_Seen":
        _ = self.answers
        return self


def _annotations(document: Data) -> Data:
    annotations = base.mapping(document["metadata"], "annotations")
    own = {key.removeprefix(PREFIX): value for key, value in annotations.items() if key.startswith(PREFIX)}
    base.refuse_unknown(own, ANNOTATIONS)
    return own


def _find(key: Key) -> Queue | None:
    return Queue.objects.filter(cluster__name=key.within, name=key.name).first()


def _workspaces(queue: Queue) -> list[str]:
    return sorted(workspace.name for workspace in queue.workspaces.all())


def _changes_own(queue: Queue, fields: Data) -> bool:
    own = {"alias": queue.alias, "recyclable": queue.recyclable, "workspaces": _workspaces(queue)}
    return any(fields.get(field, value) != value for field, value in own.items())


def _as_stored(fields: Data, spec: Spec) -> Data:
    """Volcano rewrites quantities when it saves a queue. A change from 1 to 1000m must not count as an edit."""
    return fields | {
        field: getattr(spec, field) for field in AMOUNT_FIELDS if _same(fields[field], getattr(spec, field))
    }


def _same(given: Data, stored: Data) -> bool:
    try:
        return given.keys() == stored.keys() and all(
            parse_quantity(str(given[one])) == parse_quantity(stored[one]) for one in given
        )
    except ValueError:
        return False


def _save(actor: Actor, cluster: Cluster, key: Key, fields: Data) -> None:
    if queue := _find(key):
        services.update_queue(actor, queue, **fields)
    else:
        services.create_queue(actor, cluster=cluster, name=key.name, **fields)


def _spare(actor: Actor, key: Key) -> None:
    if queue := _find(key):
        services.stop_recycling(actor, queue)


def _delete(actor: Actor, key: Key) -> None:
    if queue := _find(key):
        services.delete_queue(actor, queue)


def _rehearse(live: _Seen, key: Key, fields: Data) -> None:
    queue = _find(key)
    if queue and changes_spec(queue, fields) and (why := services.why_not_editable(queue)):
        raise Conflict(why)
    wanted = draft(live.cluster, queue, fields | {"name": key.name}, live.answers[0])
    services.check_new_parent(live.answers[1], live.cluster, wanted.spec, queue.spec if queue else Spec())
    queue = queue or Queue(cluster=live.cluster, name=key.name)
    queue.settings, queue.alias, queue.recyclable = wanted.spec.as_dict(), wanted.alias, wanted.recyclable
    queue.save()
    queue.workspaces.set(wanted.workspaces)


def _rehearse_delete(live: _Seen, key: Key) -> None:
    if queue := _find(key):
        if why := services.why_not_deletable(live.answers[1], queue):
            raise Conflict(why)
        queue.delete()
