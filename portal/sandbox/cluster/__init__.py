"""A Kubernetes cluster on this machine, with no containers and no hardware."""

import fcntl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from clusters.kube.client import KubeClient
from portal.processes import StartFailed
from portal.sandbox import controllers
from portal.sandbox.cluster import builtin, crds, real, volcano
from portal.sandbox.cluster.access import Access
from portal.sandbox.programs import Progress, quiet

Flavor = Literal["real", "builtin"]


@dataclass(frozen=True)
class SandboxCluster:
    flavor: Flavor
    kubeconfig: Path
    kube: KubeClient


@contextmanager
def start_cluster(
    flavor: Flavor, data_dir: Path, *, upstream_dir: Path | None = None, progress: Progress = quiet
) -> Iterator[SandboxCluster]:
    """Run a cluster whose state lives under `data_dir`. Raises `Unavailable` or `StartFailed` if it cannot start."""
    if flavor not in ("real", "builtin"):
        raise ValueError(f"The sandbox's flavor is real or builtin, not {flavor!r}.")
    folder = data_dir.absolute() / "cluster"
    state_dir = folder / flavor
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    state_dir.mkdir(exist_ok=True)
    with ExitStack() as stack:
        try:
            fcntl.flock(stack.enter_context((folder / "lock").open("w")), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StartFailed(f"Another sandbox is running on {data_dir}.") from None
        definitions = crds.definitions(upstream_dir)
        access = Access.prepare(folder)
        if flavor == "real":
            kube = stack.enter_context(real.control_plane(access, state_dir, definitions, progress))
            stand_ins = controllers.for_operators(state_dir)
        else:
            kube = stack.enter_context(builtin.control_plane(access, state_dir, definitions, progress))
            stand_ins = controllers.for_kubernetes() + controllers.for_operators(state_dir)
        stack.callback(kube.pool.clear)
        is_new = volcano.install(kube)
        stack.enter_context(controllers.running(kube, stand_ins))
        if is_new:
            volcano.wait_until_ready(kube, state_dir)
        yield SandboxCluster(flavor, access.kubeconfig, kube)
