"""Stand-ins for what needs hardware or other operators, written against the API and run in one thread."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from clusters.kube.client import KubeClient
from portal.sandbox.controllers import kubeflow, nvidia
from portal.sandbox.controllers.kubelet import Kubelet
from portal.sandbox.controllers.kubernetes import apps, batch
from portal.sandbox.controllers.kubernetes.scheduler import schedule as schedule_pods
from portal.sandbox.controllers.providers import karpenter
from portal.sandbox.controllers.providers.cloud import PodCollector
from portal.sandbox.controllers.providers.cluster_api import ClusterApi
from portal.sandbox.controllers.view import View
from portal.sandbox.controllers.volcano import commands, groups, jobs, queues, scheduler
from portal.sandbox.controllers.watches import Watches

POLL_SECONDS = 0.07
WATCHED_POLL_SECONDS = 0.5
# Changes come in bursts, and one round can take in a whole burst.
SETTLE_SECONDS = 0.03
RESYNC_SECONDS = 10.0
STOP_SECONDS = 2.0

Controller = Callable[[View], None]


def for_operators(state_dir: Path) -> list[Controller]:
    """Return the controllers that both flavors need."""
    return [
        kubeflow.notebooks,
        kubeflow.pytorch_jobs,
        nvidia.mig_manager,
        nvidia.device_plugin,
        commands.commands,
        queues.queues,
        jobs.jobs,
        groups.generate_groups,
        scheduler.schedule,
        ClusterApi(),
        karpenter.node_claims,
        karpenter.provision,
        PodCollector(),
        Kubelet(state_dir / "backdated.json"),
    ]


def for_kubernetes() -> list[Controller]:
    """Return the stand-ins for the controller manager and the scheduler, for the built-in flavor."""
    return [apps.deployments, apps.replica_sets, apps.stateful_sets, batch.cron_jobs, batch.jobs, schedule_pods]


@contextmanager
def running(kube: KubeClient, controllers: list[Controller]) -> Iterator[None]:
    watches = Watches(kube)
    thread = threading.Thread(target=_loop, args=(controllers, watches), name="sandbox-controllers", daemon=True)
    thread.start()
    try:
        yield
    finally:
        watches.close()
        thread.join(STOP_SECONDS)


def _loop(controllers: list[Controller], watches: Watches) -> None:
    view = View(watches.kube)
    seen, resync_at = "", 0.0
    while True:
        was_told = watches.news.wait(WATCHED_POLL_SECONDS if watches.cover(view.listed) else POLL_SECONDS)
        if watches.closed.wait(SETTLE_SECONDS):
            return
        watches.news.clear()
        try:
            version = seen if was_told else _version(view.kube)
        except Exception as error:
            view.report("its API server", error)
            continue
        if time.monotonic() >= resync_at:
            resync_at = time.monotonic() + RESYNC_SECONDS
            view.refresh(view.listed)
        elif version == seen and not was_told:
            continue
        seen = version
        view.refresh(watches.possibly_changed(view.listed))
        for controller in controllers:
            if watches.closed.is_set():
                return
            try:
                controller(view)
            except Exception as error:
                view.report("a round of its controllers", error)
            view.refresh()


def _version(kube: KubeClient) -> str:
    """A list's version is that of the whole store, so one small request covers all that is not watched."""
    return kube.call("GET", "/api/v1/namespaces", query={"limit": 1})["metadata"]["resourceVersion"]
