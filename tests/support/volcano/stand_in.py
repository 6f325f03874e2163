"""Plays scenes on the sandbox's stand-in for Volcano's scheduler, as `Player` does on the real one."""

from contextlib import contextmanager
from types import SimpleNamespace

from clusters.kube.resources import CONFIG_MAP, DEPLOYMENT, NAMESPACE, POD, QUEUE
from portal.sandbox import manifests
from portal.sandbox.cluster import builtin, crds, volcano
from portal.sandbox.cluster.access import Access
from portal.sandbox.controllers.view import View
from portal.sandbox.controllers.volcano.scheduler import schedule
from portal.sandbox.programs import quiet
from tests.support.volcano.player import KEPT_QUEUES, Player


@contextmanager
def stand_in(folder):
    """A player on a built-in cluster that has no controller running."""
    with builtin.control_plane(Access.prepare(folder), folder, crds.definitions(None), quiet) as kube:
        kube.create(NAMESPACE, {"metadata": {"name": volcano.NAMESPACE}})
        for name in KEPT_QUEUES:
            kube.create(QUEUE, manifests.queue(name))
        yield _StandInPlayer(SimpleNamespace(kube=kube))


class _StandInPlayer(Player):
    """The built-in cluster deletes a pod at once. A finalizer keeps an evicted one until the player has seen it."""

    def clear(self):
        for pod in self._pods():
            self._delete(POD, pod)
        super().clear()

    def load(self, scene):
        objects = {item["kind"]: item for item in volcano.objects()}
        objects["ConfigMap"]["data"][volcano.CONFIG_KEY] = scene.config_text()
        objects["Deployment"]["spec"]["template"]["spec"]["containers"][0]["image"] = f"vc-scheduler:v{scene.version}"
        for resource in (CONFIG_MAP, DEPLOYMENT):
            self._delete(resource, objects[resource.kind])
            self.kube.create(resource, objects[resource.kind])
        super().load(scene)

    def _ensure_scheduler(self):
        pass

    def _round(self, pods):
        view, last = View(self.kube), None
        while (now := (self._pods(), self._phases())) != last:
            view.refresh(view.listed)
            schedule(view)
            last = now
        return now

    def _create(self, pod):
        super()._create(pod | {"metadata": pod["metadata"] | {"finalizers": ["example.org/seen"]}})

    def _delete(self, resource, item, **options):
        super()._delete(resource, item, **options)
        if resource == POD:
            metadata = item["metadata"]
            self.kube.patch(POD, metadata["name"], metadata["namespace"], {"metadata": {"finalizers": None}})
