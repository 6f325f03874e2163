"""The process behind the part `admission`. Each webhook has namespaces of its own, and they get pods in turn."""

import json
import os
import socket
import ssl
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

import django
import httpx
from django.conf import settings
from django.core.management import call_command
from django.utils import timezone

from benchmarks.fleet import seed, teams
from benchmarks.fleet.report import progress
from benchmarks.fleet.servers import ROOT
from clusters.kube import resources as kinds
from clusters.kube.client import ApiError
from portal.cli.address import Address
from portal.cli.process_commands import command_for
from portal.processes import LOOPBACK, Child, free_port
from portal.sandbox import manifests

UNJUDGED = "do-nothing"
NAMESPACES, WARM_UP, STOPS_A_TEAM = 10, 30, 10
BURST_PODS, AT_ONCE, IDLE_CONNECTIONS = 2000, 256, 200
GLOBAL_POLICY = """\
constraints: {priority_limit: 80, resources: {max_slots: 8}}
invariant_config:
  environment:
    environment_variables: [NCCL_DEBUG=WARN, HF_HUB_OFFLINE=1]
"""
TEAM_POLICY = "invariant_config: {environment: {environment_variables: [TEAM=%s]}}"


def save_policies(kubeconfig, count):
    """The fleet's, and for each team a config policy, reserved queues and stops. Default priorities are on."""
    from clusters.connections.models import Admission, Cluster, Connection
    from core.accounts.actor import Actor
    from core.accounts.models import Workspace
    from policies.config.scopes import Slot
    from policies.config.services import store
    from priority.models import PriorityPolicy

    call_command("migrate", verbosity=0)
    seed.seed_policies(range(count))
    reach = {"connection": Connection.FILE, "kubeconfig_path": kubeconfig}
    cluster, actor = Cluster.objects.create(name=seed.CLUSTER, admission=Admission.ENFORCE, **reach), Actor.system()
    PriorityPolicy.objects.create(pk=1, gpu_priority=True, cpu_priority=True)
    store(actor, Slot("tasks"), GLOBAL_POLICY)
    for workspace in Workspace.objects.all():
        store(actor, Slot("tasks", workspace), TEAM_POLICY % workspace.name)
        for purpose in ("training", "serving"):
            cluster.queues.create(name=f"{workspace}-{purpose}").workspaces.add(workspace)
        cluster.actions.bulk_create(_stop(cluster, workspace.name) for _ in range(STOPS_A_TEAM))
    return cluster


def _stop(cluster, namespace):
    from actions.models import Action
    from actions.steps.base import to_json
    from clusters.adapters.steps.base import Ref
    from clusters.adapters.steps.stops import SetField

    uid, now = uuid4(), timezone.now()
    step = SetField(Ref(kinds.DEPLOYMENT, namespace, "demo", str(uid)), ("spec", "replicas"), 6, 0)
    policy = {"policy_uuid": uid, "policy_version": 1, "idle_since": now, "stop_from": now}
    return Action(cluster=cluster, state="done", in_effect=True, steps=to_json((step,)), **policy)


def serve(stack, address, module):
    """With the command that serves the portal's own."""
    command = [module if word == "portal.webhook" else word for word in command_for(address)]
    return stack.enter_context(Child([sys.executable, "-m", *command], Path(settings.DATA_DIR) / module, cwd=ROOT))


def register_do_nothing(kube, address):
    """Like the portal's in all but its name, address and namespace."""
    from actions.admission.registration import NAME

    webhook = kube.get(kinds.WEBHOOK_CONFIGURATION, NAME)["webhooks"][0]
    webhook["name"], webhook["clientConfig"]["url"] = f"{UNJUDGED}.benchmark.gpuportal", address.tls_url
    webhook["namespaceSelector"] = {"matchLabels": {"kubernetes.io/metadata.name": UNJUDGED}}
    # So that a pod that it never saw cannot pass for a quick one.
    webhook["failurePolicy"] = "Fail"
    kube.create(kinds.WEBHOOK_CONFIGURATION, {"metadata": {"name": UNJUDGED}, "webhooks": [webhook]})


def create_pod(kube, namespace, team, gpus=2):
    """A pod without an owner is the most work: it is judged in full, and changed. Returns it and the milliseconds."""
    template = teams.Team(team, timezone.now(), None).template("shell", gpus, "busy")
    template["metadata"]["annotations"]["scheduling.volcano.sh/queue-name"] = f"{teams.name_of(team)}-training"
    pod, started = manifests.pod(namespace, uuid4().hex, template), time.perf_counter()
    return kube.create(kinds.POD, pod), 1000 * (time.perf_counter() - started)


def measure(kube, pods):
    times = {"portal": [], UNJUDGED: []}
    for number in range(WARM_UP + pods):
        team = number % NAMESPACES
        for side in sorted(times, reverse=number % 2 == 0):
            pod, spent = create_pod(kube, teams.name_of(team) if side == "portal" else UNJUDGED, team)
            is_shaped = {"name": "TEAM", "value": teams.name_of(team)} in pod["spec"]["containers"][0]["env"]
            if number >= WARM_UP:
                # The portal's webhook fails open.
                if is_shaped != (side == "portal"):
                    raise SystemExit(f"A pod meant for the {side} webhook was not answered by it.")
                times[side].append(spent)
    return times


def burst(kube, side, *, is_over=False):
    """Returns the seconds that it took, and the number of pods that the webhook missed."""

    def is_missed(number):
        team = number % NAMESPACES
        try:
            pod, _ = create_pod(kube, teams.name_of(team) if side == "portal" else UNJUDGED, team, 9 if is_over else 2)
        except ApiError as error:
            # On an overloaded machine even the do-nothing webhook times out.
            if side == UNJUDGED and "failed calling webhook" in error.message:
                return True
            if not (is_over and "9 GPUs requested" in error.message):
                raise
            return False
        variables = pod["spec"]["containers"][0].get("env", [])
        return side == "portal" and bool(is_over or {"name": "TEAM", "value": teams.name_of(team)} not in variables)

    started = time.perf_counter()
    with ThreadPoolExecutor(AT_ONCE) as pool:
        missed = sum(pool.map(is_missed, range(BURST_PODS)))
    return {"seconds": time.perf_counter() - started, "missed": missed}


def hold_idle_connections(stack, address, trust):
    """Half of them send nothing at all, and half stop after the TLS handshake."""
    for number in range(IDLE_CONNECTIONS):
        connection = stack.enter_context(socket.create_connection((address.host, address.port)))
        if number % 2:
            stack.enter_context(trust.wrap_socket(connection, server_hostname=address.host))


def main():
    kubeconfig, count, pods = sys.argv[1], *map(int, sys.argv[2:])
    ours, theirs = Address(LOOPBACK, free_port()), Address(LOOPBACK, free_port())
    os.environ.update(GPUPORTAL_WEBHOOK_URL=ours.tls_url, GPUPORTAL_SYSTEM_NAMESPACES=UNJUDGED)
    django.setup()
    from actions.admission import services
    from actions.admission.models import Webhook
    from clusters.connections.connect import kube_for

    progress("Saving the policies that admission holds pods to")
    cluster = save_policies(kubeconfig, count)
    kube = kube_for(cluster)
    for name in (UNJUDGED, *map(teams.name_of, range(NAMESPACES))):
        kube.create(kinds.NAMESPACE, {"metadata": {"name": name}})
    with ExitStack() as stack:
        webhook, other = serve(stack, ours, "portal.webhook"), serve(stack, theirs, "benchmarks.fleet.do_nothing")
        trust = ssl.create_default_context(cafile=settings.WEBHOOK_CA)
        client = stack.enter_context(httpx.Client(verify=trust, trust_env=False))
        webhook.wait_until(lambda: client.get(f"{ours.tls_url}/healthz").is_success, timeout_seconds=180)
        other.wait_until(lambda: client.post(theirs.tls_url, json={"request": {"uid": ""}}).is_success)
        services.policies_changed()
        services.reconcile(cluster)
        register_do_nothing(kube, theirs)
        progress(f"Creating {pods:,} pods through each webhook")
        found = {"times": measure(kube, pods)}
        progress(f"Creating {BURST_PODS:,} pods, {AT_ONCE} at once, four times")
        # So that each thread keeps its connection, and waits for as long as the API server needs.
        kube.pool.clear()
        kube.pool.connection_pool_kw["maxsize"] = AT_ONCE
        patient = replace(kube, timeout_seconds=120)
        found |= {side: burst(patient, side) for side in (UNJUDGED, "portal")}
        found["over"] = burst(patient, "portal", is_over=True)
        hold_idle_connections(stack, ours, trust)
        found["idle"] = burst(patient, "portal", is_over=True)
        services.reconcile(cluster)
        print(json.dumps(found | {"counted": Webhook.objects.get().missed_calls}))


if __name__ == "__main__":
    main()
