"""Reads a cluster for a what-if. An open form reuses one reading, so that typing does not list the cluster again."""

import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from threading import Lock
from uuid import UUID

from django.http import HttpRequest

from clusters.connections.connect import kube_for
from clusters.connections.models import Cluster
from clusters.nodes.reading import add_bound_claims
from clusters.scheduler.config import Config
from clusters.scheduler.reading import state_of
from clusters.scheduler.state import State
from clusters.volcano.scheduler_config import live_configs
from clusters.volcano.schedulers import STOCK_NAME, LiveConfig, config_in_effect
from clusters.what_if.compare import WhatIf, compare
from clusters.workloads.services import observe
from core.accounts.actor import Actor
from core.errors import Unreachable

REUSED_FOR_SECONDS = 30
UNREADABLE = "The cluster could not be read, so the portal cannot say what would happen."
NO_SCHEDULER = "No Volcano scheduler was found for this, so the portal cannot say what would happen."


@dataclass(frozen=True)
class Reading:
    state: State
    configs: list[LiveConfig]
    read_at: datetime

    def live(self, scheduler_name: str = STOCK_NAME) -> LiveConfig | None:
        return config_in_effect(self.configs, scheduler_name)


class _Latest:
    """This process's latest reading of one cluster, or why it failed."""

    def __init__(self) -> None:
        self.lock = Lock()
        self.result: Reading | str = ""
        self.started = self.finished = 0.0


_latest: defaultdict[UUID, _Latest] = defaultdict(_Latest)


def what_if(actor: Actor, cluster: Cluster, ask: Callable[[Reading], WhatIf], *, since: float | None = None) -> WhatIf:
    """Reads the cluster and calls `ask`. A recent reading is reused only if it started after `since`, a Unix time."""
    reading = _read(cluster, time.time() if since is None else since)
    if isinstance(reading, str):
        return unreadable(actor, reading)
    return replace(ask(reading), read_at=reading.read_at)


def with_state(actor: Actor, reading: Reading, changed: State, live: LiveConfig | None) -> WhatIf:
    """What this scheduler would do differently if the cluster's state were `changed`."""
    if live is None:
        return WhatIf(not_predicted=NO_SCHEDULER)
    config = Config.of(live)
    return compare((reading.state, config), (changed, config), _namespaces(actor))


def with_config(actor: Actor, reading: Reading, live: LiveConfig, changed: LiveConfig) -> WhatIf:
    return compare((reading.state, Config.of(live)), (reading.state, Config.of(changed)), _namespaces(actor))


def unreadable(actor: Actor, error: str) -> WhatIf:
    # The error may name the API server.
    return WhatIf(not_predicted=f"{UNREADABLE} {error}" if actor.reads_everything else UNREADABLE)


def opened_at(request: HttpRequest) -> float:
    """When the page was first shown. A form passes this on as `opened` in its preview's address, and as `since`."""
    with suppress(ValueError):
        return float(request.GET.get("opened", ""))
    return time.time()


def _namespaces(actor: Actor) -> frozenset[str] | None:
    return None if actor.reads_everything else frozenset(actor.namespace_roles)


def _read(cluster: Cluster, since: float) -> Reading | str:
    latest = _latest[cluster.uuid]
    # Requests that arrive during a reading wait for it.
    with latest.lock:
        if not (latest.started >= since and time.time() - latest.finished < REUSED_FOR_SECONDS):
            started = time.time()
            try:
                configs, snapshot = live_configs(kube_for(cluster)), add_bound_claims(cluster, observe(cluster))
                latest.result = Reading(state_of(snapshot), configs, snapshot.taken_at)
            except Unreachable as error:
                latest.result = str(error)
            latest.started, latest.finished = started, time.time()
        return latest.result
