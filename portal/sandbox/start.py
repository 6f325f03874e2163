"""The whole sandbox: a cluster with example work on it, and a Prometheus that is kept up to date."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import httpx

from core.errors import Unreachable
from portal.sandbox import demo
from portal.sandbox.cluster import Flavor, start_cluster
from portal.sandbox.metrics import start_metrics
from portal.sandbox.programs import Progress, Unavailable, quiet, require
from portal.sandbox.telemetry import Telemetry

REAL_PROGRAMS = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "prometheus")
BANNERS = {
    "real": "Sandbox: a real Kubernetes control plane with made-up nodes, workloads and GPU metrics.",
    "builtin": "Sandbox: a built-in stand-in for Kubernetes with made-up nodes, workloads and GPU metrics.",
}

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Choice:
    flavor: Flavor
    reason: str


def choose_flavor(wanted: str, progress: Progress = quiet) -> Choice:
    """Choose the flavor for `auto`, `real` or `builtin`. Raises Unavailable only when `real` was asked for."""
    if wanted not in ("auto", "real", "builtin"):
        raise ValueError(f"A sandbox is auto, real or builtin, not {wanted!r}.")
    if wanted == "builtin":
        return Choice("builtin", "it was asked for")
    try:
        require(*REAL_PROGRAMS, progress=progress)
    except Unavailable as error:
        if wanted == "real":
            raise
        return Choice("builtin", str(error))
    return Choice("real", "etcd, Kubernetes and Prometheus can run here")


@dataclass(frozen=True)
class Sandbox:
    banner: str
    kubeconfig: Path
    prometheus_url: str
    telemetry: Telemetry
    has_admission: bool

    def tick(self) -> None:
        """Call this every few seconds. What a failed call misses, the next one writes."""
        try:
            self.telemetry.catch_up(time.time())
        except (Unreachable, httpx.HTTPError, ValueError) as error:
            logger.warning("The sandbox's metrics are behind: %s", error)


@contextmanager
def start_sandbox(wanted: str, data_dir: Path, progress: Progress) -> Iterator[Sandbox]:
    flavor_file = data_dir / "sandbox-flavor"
    usual = flavor_file.read_text().strip() if flavor_file.exists() else ""
    if wanted == "auto" and usual == "builtin":
        choice = Choice("builtin", "this data folder was made with it")
    else:
        choice = choose_flavor(wanted, progress)
    flavor = choice.flavor
    progress(f"Sandbox: {flavor}, because {choice.reason}.")
    if usual and usual != flavor:
        progress(f"This data folder was made with {usual}. Its workloads stay there; {flavor} has a set of its own.")

    with (
        start_cluster(flavor, data_dir, progress=progress) as cluster,
        start_metrics(flavor, data_dir, progress=progress) as metrics,
    ):
        # History is written once the examples all run, so its absence shows a first or an interrupted start.
        if metrics.newest_sample_at() is None:
            progress("Creating example workloads and a week of history")
            demo.populate(cluster.kube, datetime.now(UTC))
        telemetry = Telemetry(cluster.kube, metrics, data_dir / f"gpu-holders-{flavor}.json")
        telemetry.catch_up(time.time())
        if not usual or wanted != "auto":
            flavor_file.write_text(flavor)
        yield Sandbox(BANNERS[flavor], cluster.kubeconfig, metrics.url, telemetry, has_admission=flavor == "real")
