"""All that a pass works out between reading and storing, on a fleet that is made in memory."""

import json
import sys
import time
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import count
from uuid import UUID

import django
import msgspec

from benchmarks.fleet import seed, teams
from benchmarks.fleet.worker import memory_mib
from clusters.kube import decoded_fields
from clusters.kube import resources as kinds
from clusters.kube.manifests import key_of
from clusters.metrics.history import Device, Usage
from clusters.nodes.discovery.assemble import Assembler, Known
from clusters.nodes.discovery.sources import machine_deployments, node_pools
from clusters.nodes.gpu_operator import Configs, GpuOperator
from clusters.nodes.hosts import hosts_of
from clusters.objects import Objects
from clusters.peaks.measurable import Peak
from clusters.placement.capacity import read_capacity
from clusters.volcano.scheduler_config import read_config
from clusters.volcano.schedulers import Scheduler
from clusters.workloads.assemble import assemble
from clusters.workloads.snapshot import Snapshot
from portal.sandbox.cluster import volcano
from portal.sandbox.manifests import timestamp

NOW = datetime(2030, 1, 7, 12, tzinfo=UTC)
BUCKETS = 49
# Compute and memory, in percent.
READINGS = {"busy": (85.0, 60.0), "light": (9.0, 8.5), "idle": (1.0, 2.0)}
PROVIDER_KINDS = (kinds.MACHINE_DEPLOYMENT, kinds.MACHINE, kinds.NODE_POOL)


def made_up(team_count):
    """The objects as a pass would decode them, and the use of each card of each pod."""
    by_resource, numbers, uses = defaultdict(list), count(1), defaultdict(list)

    def create(resource, manifest):
        assigned = {
            "uid": str(UUID(int=next(numbers))),
            "generation": 1,
            "creationTimestamp": timestamp(NOW - teams.AGE),
        }
        stored = {"apiVersion": resource.api_version, "kind": resource.kind, **manifest}
        stored["metadata"] = manifest["metadata"] | assigned
        shape = {kinds.POD: decoded_fields.PodObject, kinds.NODE: decoded_fields.NodeObject}.get(
            resource, decoded_fields.Object
        )
        by_resource[resource].append(msgspec.json.decode(msgspec.json.encode(stored), type=shape))
        return stored

    for number in range(team_count):
        for card in teams.Team(number, NOW, create).build():
            uses[teams.name_of(number), card.pod].append(card.use)
    return by_resource, uses


class Planning:
    def __init__(self, team_count):
        from core.accounts.models import Workspace
        from policies.gpu.format import API_VERSION, RESOURCE_KIND
        from policies.gpu.models import GpuPolicy
        from policies.rules.matcher import Rule
        from recycling.models import Strategy

        by_resource, uses = made_up(team_count)
        self.of_providers = {kind: by_resource.pop(kind, []) for kind in PROVIDER_KINDS}
        self.objects = Objects(dict(by_resource))
        cards = {use: Device(*([value] * BUCKETS for value in values)) for use, values in READINGS.items()}
        devices = {pod["metadata"]["uid"]: tuple(map(cards.get, uses[key_of(pod)])) for pod in by_resource[kinds.POD]}
        self.usage = Usage(NOW, devices, timedelta(hours=4))
        self.policies, self.rules, self.strategies = [], [], []
        for number in range(team_count):
            name, spec, uuid = teams.name_of(number), seed.gpu_spec(number), UUID(int=number)
            manifest = {"apiVersion": API_VERSION, "kind": RESOURCE_KIND, "metadata": {"name": name}, "spec": spec}
            self.policies.append(GpuPolicy(uuid=uuid, name=name, kind=spec["kind"], manifest=manifest))
            if number % 2 == 0:
                self.rules.append(Rule.of(str(uuid), name, precedence=number, **seed.rule_fields(number)))
            else:
                fields = seed.strategy_fields(number)
                workspace = Workspace(name=name) if fields["type"] == "workspace" else None
                self.strategies.append(Strategy(uuid=uuid, name=name, workspace=workspace, **fields))

    def run(self):
        """Returns every decision, change, note and diagnosis."""
        snapshot = self.snapshot()
        decisions = self.stops(snapshot)
        idle = {decision.workload.uid for decision in decisions if decision.verdict.state == "idle"}
        return [*decisions, *self.changes(snapshot, self.fleet(snapshot)), *self.diagnoses(snapshot, idle)]

    def snapshot(self):
        from policies.rules.annotator import decide_all
        from policies.rules.attaching import Catalog
        from policies.rules.manifests import manifests_of

        # Anew, as in a pass, since it keeps its index.
        objects = replace(self.objects)
        workloads = assemble(objects, NOW, system_namespaces=(), trust_users=True)
        capacity = read_capacity(objects, {pod.uid: item.uid for item in workloads for pod in item.pods})
        owned = tuple(replace(item, workspace=item.ref.namespace) for item in workloads)
        snapshot = Snapshot(seed.CLUSTER, NOW, owned, self.usage, objects, capacity)
        sliced = {row.name for row in self.policies if "timeSlicing" in row.manifest["spec"]}
        judged = decide_all(manifests_of(snapshot), Catalog(self.rules, (), sliced, True), {}, lambda wanted: {})
        return replace(snapshot, workloads=tuple(verdict.mark(family.workload) for family, verdict in judged))

    def stops(self, snapshot):
        from policies.gpu.loading import planner_of
        from recycling.planner import RecyclingPlanner

        recycling = RecyclingPlanner({strategy.reach: strategy.policy for strategy in self.strategies})
        scale_to_zero = planner_of([row for row in self.policies if row.kind == "ScaleToZero"], None)
        return [*recycling.plan(snapshot, NOW), *scale_to_zero.plan(snapshot, NOW)]

    def fleet(self, snapshot):
        nodes = {node["metadata"]["name"]: node for node in self.objects[kinds.NODE]}
        deployments, machines, pools = self.of_providers.values()
        sources = machine_deployments(seed.CLUSTER, deployments, machines, nodes, ())
        sources += node_pools(seed.CLUSTER, pools, [], nodes)
        known = {source.supply.ref.uid: Known(dollars_per_node_hour=Decimal(32)) for source in sources}
        return Assembler(NOW, hosts_of(snapshot, {}), nodes, known).fleet(sources)

    def changes(self, snapshot, fleet):
        from policies.gpu import loading_scaling, loading_sharing
        from policies.gpu.planners.sharing.planner import SharingPlanner

        policies = [loading_sharing.sharing_of(row, None) for row in self.policies if row.kind == "Sharing"]
        light, heavy = Peak(7_000, 9), Peak(60_000, 85)
        used = ((item.uid, self.usage.of(item.pods[0])) for item in snapshot.workloads)
        peaks = {uid: light if cards[0].memory[0] < 10 else heavy for uid, cards in used if cards}
        operator = GpuOperator("mixed", Configs("gpu-operator", "mig"), Configs("gpu-operator", "plugin"))
        planners = SharingPlanner(policies, peaks, operator), loading_scaling.planner_of(self.policies, fleet)
        return [result for planner in planners for result in planner.plan(snapshot, fleet, NOW)]

    def diagnoses(self, snapshot, idle):
        from queues.jobs.diagnosis.diagnose import Diagnoser

        scheduler = Scheduler(volcano.NAMESPACE, volcano.SCHEDULER, volcano.IMAGE, (1, 15, 1), True, "map", "key")
        diagnoser = Diagnoser(snapshot, idle, [read_config(scheduler, volcano.DEFAULT_CONFIGURATION)])
        waiting = (job for job in self.objects[kinds.VOLCANO_JOB] if job["status"]["state"]["phase"] == "Pending")
        return [diagnoser.diagnose(job["metadata"]["uid"]) for job in waiting]


def main(pods, repeats):
    django.setup()
    from core.gc_tuning import gc_paused

    # So that imports count neither as time nor as memory.
    Planning(1).run()
    at_rest, planning, seconds = memory_mib(), Planning(pods // teams.PODS), []
    for _ in range(repeats):
        started = time.process_time()
        with gc_paused():
            found = Counter(type(result).__name__ for result in planning.run())
        seconds.append(time.process_time() - started)
    print(json.dumps({"seconds": seconds, "mib": memory_mib("VmHWM") - at_rest, "found": found}))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
